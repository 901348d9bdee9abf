; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 < %s
; EXPECT: error wrong-value in f on gfx900
;
; Two direct loads to LDS come to share one base, though the offset that makes up for it moves the place in LDS too.

define void @f(ptr addrspace(1) %from, ptr addrspace(3) inreg %to) {
  %far = getelementptr i8, ptr addrspace(1) %from, i32 48
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %far, ptr addrspace(3) %to, i32 4, i32 0, i32 0)
  %near = getelementptr i8, ptr addrspace(1) %from, i32 32
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %near, ptr addrspace(3) %to, i32 4, i32 0, i32 0)
  ret void
}
