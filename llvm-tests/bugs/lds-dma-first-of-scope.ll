; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s | FileCheck %s
; Two direct loads fill two parts of one tile, and then the second part is read. LLVM keeps one load
; for each alias scope, the first, and asks alias analysis about that one alone. It is elsewhere, so
; the read gets no wait. The control reads the first part, and gets one.
; EXPECT: error missing-wait in second_part on gfx942 from lds-dma-first-of-scope
; COUNTS: waitcnt 2 match

@tile = internal addrspace(3) global [1024 x i32] poison
@other = internal addrspace(3) global [1024 x i32] poison

; CHECK-LABEL: second_part:
; CHECK-COUNT-2: buffer_load_dword {{.*}} lds
; CHECK-NOT: vmcnt
; CHECK: ds_read_b32
define amdgpu_kernel void @second_part(ptr addrspace(8) %source) {
  %upper = getelementptr i32, ptr addrspace(3) @tile, i32 512
  call void @llvm.amdgcn.raw.ptr.buffer.load.lds(ptr addrspace(8) %source, ptr addrspace(3) @tile, i32 4, i32 0, i32 0, i32 0, i32 0)
  call void @llvm.amdgcn.raw.ptr.buffer.load.lds(ptr addrspace(8) %source, ptr addrspace(3) %upper, i32 4, i32 0, i32 2048, i32 0, i32 0)
  %word = load i32, ptr addrspace(3) %upper
  store i32 %word, ptr addrspace(3) @other
  ret void
}

; CHECK-LABEL: first_part:
; CHECK: s_waitcnt vmcnt(0)
; CHECK-NEXT: ds_read_b32
define amdgpu_kernel void @first_part(ptr addrspace(8) %source) {
  %upper = getelementptr i32, ptr addrspace(3) @tile, i32 512
  call void @llvm.amdgcn.raw.ptr.buffer.load.lds(ptr addrspace(8) %source, ptr addrspace(3) @tile, i32 4, i32 0, i32 0, i32 0, i32 0)
  call void @llvm.amdgcn.raw.ptr.buffer.load.lds(ptr addrspace(8) %source, ptr addrspace(3) %upper, i32 4, i32 0, i32 2048, i32 0, i32 0)
  %word = load i32, ptr addrspace(3) @tile
  store i32 %word, ptr addrspace(3) @other
  ret void
}
