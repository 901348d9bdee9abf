; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
; Each lane reads back the LDS word its own direct load filled; the path skipping the fill has a store in flight.
; Right: s_waitcnt vmcnt(0) between the direct load and the ds_read of that tile after the join.
; EXPECT: error missing-wait in maybe_fill on gfx942 from lds-dma-join
@tile = internal addrspace(3) global [64 x i32] poison
@notes = internal addrspace(3) global [64 x i32] poison
define amdgpu_kernel void @maybe_fill(<4 x i32> %buf, i32 %which, ptr addrspace(1) %out) "amdgpu-flat-work-group-size"="64,64" {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %q = getelementptr i32, ptr addrspace(3) @notes, i32 %id
  store i32 %which, ptr addrspace(3) %q
  %c = icmp eq i32 %which, 0
  br i1 %c, label %fill, label %join
fill:
  %off = shl i32 %id, 2
  call void @llvm.amdgcn.raw.buffer.load.lds(<4 x i32> %buf, ptr addrspace(3) @tile, i32 4, i32 %off, i32 0, i32 0, i32 0)
  br label %join
join:
  %p = getelementptr i32, ptr addrspace(3) @tile, i32 %id
  %x = load i32, ptr addrspace(3) %p
  %o = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %sq = mul i32 %x, %x
  %y = xor i32 %sq, %which
  store i32 %y, ptr addrspace(1) %o
  ret void
}
declare i32 @llvm.amdgcn.workitem.id.x()
declare void @llvm.amdgcn.raw.buffer.load.lds(<4 x i32>, ptr addrspace(3), i32, i32, i32, i32, i32)
