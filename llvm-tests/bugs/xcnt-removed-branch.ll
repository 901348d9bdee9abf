; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1250 -O0 < %s
; From LLVM 23 on, wait insertion relies on a branch to drain xcnt. A later pass removes this branch,
; as it goes to the next block, so the multiplication overwrites a register of the store too soon.
; EXPECT: nothing

define amdgpu_ps float @across(ptr addrspace(1) inreg %out, float inreg %x) {
entry:
  store float %x, ptr addrspace(1) %out
  br label %next
next:
  %y = call float asm "v_mul_f32 $0, 2.0, 4.0", "={v0},~{v1}"()
  ret float %y
}
