; RUN: llc -mcpu=gfx900 < %s | FileCheck %s
; llc does not fill in the missing parts of a triple that the file names.
; EXPECT: nothing

target triple = "amdgcn--"

; CHECK: s_waitcnt vmcnt(0)
; CHECK: .amd_amdgpu_isa "amdgcn----gfx900"
define amdgpu_ps float @fetch(ptr addrspace(1) %source) {
  %value = load float, ptr addrspace(1) %source
  ret float %value
}
