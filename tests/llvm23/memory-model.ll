; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250 < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1310 < %s

define amdgpu_kernel void @with_cache_controls(ptr addrspace(1) %flag) {
  %old = atomicrmw xchg ptr addrspace(1) %flag, i32 1 syncscope("agent") acq_rel
  fence acq_rel
  ret void
}

define amdgpu_kernel void @without_cache_controls(ptr addrspace(1) %flag) {
  %old = atomicrmw xchg ptr addrspace(1) %flag, i32 1 syncscope("agent") acq_rel, !mmra !0
  fence acq_rel, !mmra !0
  %seen = load atomic i32, ptr addrspace(1) %flag acquire, align 4, !mmra !0
  store atomic i32 %seen, ptr addrspace(1) %flag release, align 4, !mmra !0
  ret void
}

define amdgpu_kernel void @split(ptr addrspace(1) %flag) "amdgpu-tg-split" {
  store atomic i32 1, ptr addrspace(1) %flag syncscope("workgroup") release, align 4
  ret void
}

!0 = !{!"amdgcn-av", !"none"}
