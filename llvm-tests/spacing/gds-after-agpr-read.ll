; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx908 < %s
; An access needs 2 wait states after the v_accvgpr_read of its data. LLVM leaves them before a plain
; LDS store, and not before one that goes to GDS.
; EXPECT: error missing-wait-state in to_gds on gfx908 from gds-after-agpr-read
define amdgpu_kernel void @to_gds() {
  call void @llvm.amdgcn.ds.gws.init(i32 1, i32 0)
  %count = call i32 asm sideeffect "; def $0", "=a"()
  call void @llvm.amdgcn.ds.gws.init(i32 %count, i32 0)
  ret void
}

define amdgpu_kernel void @to_lds(ptr addrspace(3) %p) {
  %count = call i32 asm sideeffect "; def $0", "=a"()
  store i32 %count, ptr addrspace(3) %p
  ret void
}
