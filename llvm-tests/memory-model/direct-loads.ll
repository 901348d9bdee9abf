; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx900 < %s | FileCheck %s
; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx942 < %s
; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1030 < %s
; A direct load to LDS both loads and stores, yet takes the hints of a load.
; EXPECT: nothing
; COUNTS: memory-model 6 match

; CHECK-LABEL: {{^}}is_volatile:
; CHECK: buffer_load_dword {{.*}} glc lds
; CHECK-NEXT: s_waitcnt vmcnt(0)
define amdgpu_cs void @is_volatile(ptr addrspace(8) inreg %buffer, ptr addrspace(3) inreg %tile) {
  call void @llvm.amdgcn.raw.ptr.buffer.load.lds(ptr addrspace(8) %buffer, ptr addrspace(3) %tile, i32 4, i32 0, i32 0, i32 0, i32 -2147483648)
  ret void
}

; CHECK-LABEL: {{^}}is_nontemporal:
; CHECK: global_load_dword {{.*}} glc slc lds
define amdgpu_cs void @is_nontemporal(ptr addrspace(1) %source, ptr addrspace(3) inreg %tile) {
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %source, ptr addrspace(3) %tile, i32 4, i32 0, i32 0), !nontemporal !0
  ret void
}

!0 = !{i32 1}
