; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx942 < %s | FileCheck %s
; A volatile access must happen, but SelectionDAG deletes this one. GlobalISel keeps it.
; EXPECT: error buffer-operation in touch on gfx942 from volatile-buffer-load-dropped

; CHECK-NOT: buffer_load
; CHECK: s_endpgm
define amdgpu_cs void @touch(ptr addrspace(8) inreg %resource) {
  %pointer = addrspacecast ptr addrspace(8) %resource to ptr addrspace(7)
  %unused = load volatile i32, ptr addrspace(7) %pointer
  ret void
}
