; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1010 -mattr=+wavefrontsize64,+cumode -global-isel -structurizecfg-skip-uniform-regions < %s
; lgkmcnt(1) is enough after the LDS load of one arm, but not after the direct load of the other.
; The finding must show the second path, which also gives it its name.
; EXPECT: error missing-wait in either_arm on gfx1010 from lds-dma-not-lgkm
; EXPECT: warning unproved-wait in either_arm on gfx1010 from lds-dma-war-wavefront
define amdgpu_ps float @either_arm(i32 inreg %m, ptr addrspace(1) %a, ptr %any, ptr addrspace(8) %0) {
entry:
  %1 = load i16, ptr %any, align 16
  %2 = icmp eq i32 %m, 0
  br i1 %2, label %arm, label %arm8
arm:
  %3 = load i32, ptr addrspace(3) null, align 16
  br label %join
arm8:
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %a, ptr addrspace(3) null, i32 1, i32 0, i32 0)
  br label %join
join:
  %4 = phi i32 [ %3, %arm ], [ 0, %arm8 ]
  %5 = insertelement <2 x i16> zeroinitializer, i16 %1, i32 0
  %6 = bitcast <2 x i16> %5 to i32
  call void @llvm.amdgcn.raw.ptr.buffer.load.lds(ptr addrspace(8) %0, ptr addrspace(3) null, i32 1, i32 %6, i32 0, i32 0, i32 0)
  %7 = bitcast i32 %4 to float
  ret float %7
}
declare void @llvm.amdgcn.global.load.lds(ptr addrspace(1), ptr addrspace(3), i32, i32, i32)
declare void @llvm.amdgcn.raw.ptr.buffer.load.lds(ptr addrspace(8), ptr addrspace(3), i32, i32, i32, i32, i32)
