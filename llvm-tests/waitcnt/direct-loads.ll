; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s | FileCheck %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx950 < %s | FileCheck %s
; A read of LDS waits for the direct loads that it may overlap, and for no others.
; EXPECT: nothing
; COUNTS: waitcnt 2 match

@front = internal addrspace(3) global [64 x i32] poison
@back = internal addrspace(3) global [64 x i32] poison

; CHECK: s_waitcnt vmcnt(1)
; CHECK: ds_read_b32
; CHECK: s_waitcnt vmcnt(0)
; CHECK: ds_read_b32
define amdgpu_kernel void @two_tiles(ptr addrspace(8) %buffer, ptr addrspace(1) %out) {
  call void @llvm.amdgcn.raw.ptr.buffer.load.lds(ptr addrspace(8) %buffer, ptr addrspace(3) @front, i32 4, i32 0, i32 0, i32 0, i32 0)
  call void @llvm.amdgcn.raw.ptr.buffer.load.lds(ptr addrspace(8) %buffer, ptr addrspace(3) @back, i32 4, i32 256, i32 0, i32 0, i32 0)
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %first = load i32, ptr addrspace(3) @front
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %second = load i32, ptr addrspace(3) @back
  %sum = add i32 %first, %second
  store i32 %sum, ptr addrspace(1) %out
  ret void
}
