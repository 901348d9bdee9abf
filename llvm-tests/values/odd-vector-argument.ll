; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -amdgpu-ir-lower-kernel-arguments=0 < %s
; EXPECT: error wrong-value in k on gfx900
;
; SelectionDAG reads a kernel's `<2 x i15>` as if its elements lay 16 bits apart.

define amdgpu_kernel void @k(ptr addrspace(1) %out, <2 x i15> %in) {
  store <2 x i15> %in, ptr addrspace(1) %out, align 4
  ret void
}
