; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -mattr=+tgsplit < %s
; LLVM 24 counts buffer_inv on vmcnt, and drops a wait that it takes to be for invalidates alone. On
; gfx942 stores count there too, so the release does not wait for the store of the data. Without the
; acquire, it does.
; EXPECT: nothing

define amdgpu_kernel void @pass_on(ptr addrspace(1) %data, ptr addrspace(1) %flag) {
  fence syncscope("workgroup") acquire
  store i32 7, ptr addrspace(1) %data
  store atomic i32 1, ptr addrspace(1) %flag syncscope("workgroup") release, align 4
  ret void
}
