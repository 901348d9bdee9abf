; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250 < %s
; The asynchronous load is counted on va_vdst, so the count that guards the store's source is too high.
; EXPECT: error missing-wait in counted on gfx1250 from expert-async-dma-vsrc
; EXPECT: warning unproved-wait in counted on gfx1250
define amdgpu_kernel void @counted(ptr addrspace(1) %a, ptr addrspace(1) %0, ptr addrspace(3) %1) #0 {
entry:
  store i8 0, ptr addrspace(1) %a, align 16
  store i32 1, ptr addrspace(3) %1, align 16
  %2 = getelementptr i8, ptr addrspace(1) %0, i32 48
  call void @llvm.amdgcn.global.load.async.to.lds.b128(ptr addrspace(1) %2, ptr addrspace(3) %1, i32 0, i32 0)
  ret void
}
declare void @llvm.amdgcn.global.load.async.to.lds.b128(ptr addrspace(1), ptr addrspace(3), i32, i32)
attributes #0 = { "amdgpu-expert-scheduling-mode"="true" }
