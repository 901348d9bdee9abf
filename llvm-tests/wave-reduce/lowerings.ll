; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < %s | FileCheck %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx90a -global-isel < %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx1030 -O0 < %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx1100 -mattr=+wavefrontsize64 < %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx1200 -global-isel < %s
; One function for each shape of expansion.
; EXPECT: nothing
; COUNTS: wave-reduce 30 match

; CHECK-LABEL: uniform_words:
; CHECK: s_bcnt1_i32_b64
; CHECK-NOT: v_readlane
; CHECK: s_setpc_b64
define void @uniform_words(ptr addrspace(1) %out, i32 inreg %x, float inreg %f) {
  %max = call i32 @llvm.amdgcn.wave.reduce.max.i32(i32 %x, i32 0)
  %sub = call i32 @llvm.amdgcn.wave.reduce.sub.i32(i32 %max, i32 1)
  %xor = call i32 @llvm.amdgcn.wave.reduce.xor.i32(i32 %sub, i32 2)
  store volatile i32 %xor, ptr addrspace(1) %out
  %fsub = call float @llvm.amdgcn.wave.reduce.fsub.f32(float %f, i32 0)
  store volatile float %fsub, ptr addrspace(1) %out
  ret void
}

define void @uniform_pairs(ptr addrspace(1) %out, i64 inreg %x) {
  %add = call i64 @llvm.amdgcn.wave.reduce.add.i64(i64 %x, i32 0)
  %sub = call i64 @llvm.amdgcn.wave.reduce.sub.i64(i64 %add, i32 0)
  %xor = call i64 @llvm.amdgcn.wave.reduce.xor.i64(i64 %sub, i32 0)
  %or = call i64 @llvm.amdgcn.wave.reduce.or.i64(i64 %xor, i32 0)
  store i64 %or, ptr addrspace(1) %out
  ret void
}

; The hint for DPP changes nothing.
; CHECK-LABEL: divergent_words:
; CHECK-NOT: _dpp
; CHECK: v_readlane_b32
define void @divergent_words(ptr addrspace(1) %out, i32 %x, float %f) {
  %umin = call i32 @llvm.amdgcn.wave.reduce.umin.i32(i32 %x, i32 2)
  store volatile i32 %umin, ptr addrspace(1) %out
  %fmax = call float @llvm.amdgcn.wave.reduce.fmax.f32(float %f, i32 0)
  store volatile float %fmax, ptr addrspace(1) %out
  ret void
}

; The plain add is another pseudo that the same pass of LLVM expands.
define void @divergent_pairs(ptr addrspace(1) %out, i64 %x) {
  %min = call i64 @llvm.amdgcn.wave.reduce.min.i64(i64 %x, i32 0)
  %sub = call i64 @llvm.amdgcn.wave.reduce.sub.i64(i64 %x, i32 0)
  %and = call i64 @llvm.amdgcn.wave.reduce.and.i64(i64 %x, i32 0)
  %sum = add i64 %min, %sub
  store volatile i64 %sum, ptr addrspace(1) %out
  store volatile i64 %and, ptr addrspace(1) %out
  ret void
}

; The block that is split feeds PHIs, its own among them.
define i32 @in_loop(i32 %x, i32 %turns) {
entry:
  br label %loop
loop:
  %turn = phi i32 [ 0, %entry ], [ %next, %loop ]
  %value = mul i32 %x, %turn
  %umax = call i32 @llvm.amdgcn.wave.reduce.umax.i32(i32 %value, i32 1)
  %next = add i32 %turn, %umax
  %again = icmp ult i32 %next, %turns
  br i1 %again, label %loop, label %exit
exit:
  ret i32 %next
}

; CHECK-LABEL: divergent_alloca:
; CHECK: s_max_u32
define void @divergent_alloca(i32 %count) {
  %array = alloca i32, i32 %count, addrspace(5)
  store volatile i32 1, ptr addrspace(5) %array
  ret void
}
