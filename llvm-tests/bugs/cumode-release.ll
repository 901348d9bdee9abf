; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030 -mattr=+cumode < %s
; Another wave may pass this store on at agent scope, so a workgroup release must let it finish in CU mode too.
; Right: s_waitcnt_vscnt null, 0 between the global store and the LDS flag store.
; EXPECT: nothing
define amdgpu_kernel void @relay(ptr addrspace(1) %data, ptr addrspace(3) %flag) {
  store i32 6, ptr addrspace(1) %data
  store atomic i32 1, ptr addrspace(3) %flag syncscope("workgroup") release, align 4
  ret void
}
