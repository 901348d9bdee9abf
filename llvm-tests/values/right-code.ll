; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx700 < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030 < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1200 < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250 < %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx600 < %s
; RUN: llc -mtriple=amdgcn-mesa-mesa3d -mcpu=gfx803 < %s
; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1030 -mattr=+wavefrontsize64 -global-isel < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -O0 < %s
; EXPECT: nothing
; COUNTS: values 132 passed
;
; Right code of many kinds, on each family of GPU and each way of starting a kernel.

@table = internal addrspace(4) constant [4 x i16] [i16 3, i16 -1, i16 400, i16 7]
@tile = internal addrspace(3) global [128 x i32] poison

declare i32 @elsewhere(i32, <2 x float>)

define i64 @divides(i64 %a, i64 %b, i32 %c, i32 %d) {
  %quotient = udiv i64 %a, %b
  %remainder = srem i32 %c, %d
  %wide = sext i32 %remainder to i64
  %r = xor i64 %quotient, %wide
  ret i64 %r
}

define { float, double } @divides_floats(float %a, float %b, double %c, double %d) {
  %single = fdiv float %a, %b
  %double = fdiv double %c, %d
  %first = insertvalue { float, double } poison, float %single, 0
  %r = insertvalue { float, double } %first, double %double, 1
  ret { float, double } %r
}

define <3 x i16> @packs(<3 x i16> %a, <3 x i16> %b) {
  %sum = call <3 x i16> @llvm.uadd.sat.v3i16(<3 x i16> %a, <3 x i16> %b)
  %r = shufflevector <3 x i16> %sum, <3 x i16> %b, <3 x i32> <i32 2, i32 4, i32 0>
  ret <3 x i16> %r
}

define signext i8 @loops(i32 %count, i8 %seed) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %state = phi i8 [ %seed, %entry ], [ %mixed, %loop ]
  %mixed = mul i8 %state, 37
  %next = add i32 %i, 1
  %goes_on = icmp ult i32 %next, %count
  br i1 %goes_on, label %loop, label %done
done:
  ret i8 %mixed
}

define [40 x i32] @spills_over([40 x i32] %all) {
  %last = extractvalue [40 x i32] %all, 39
  %r = insertvalue [40 x i32] %all, i32 %last, 0
  ret [40 x i32] %r
}

define i32 @calls(i32 %a, <2 x float> %b) {
  %got = call i32 @elsewhere(i32 %a, <2 x float> %b)
  %r = sub i32 %got, %a
  ret i32 %r
}

; The product is poison where it overflows, and so may be anything there.
define i32 @overflows(i32 %a) {
  %doubled = mul nsw i32 %a, 2
  %r = sdiv i32 %doubled, 2
  ret i32 %r
}

define amdgpu_kernel void @looks_up(ptr addrspace(1) %out, i8 %small, i32 %index) {
  %at = getelementptr [4 x i16], ptr addrspace(4) @table, i32 0, i32 %index
  %entry = load i16, ptr addrspace(4) %at
  %wide = zext i8 %small to i16
  %r = add i16 %entry, %wide
  store i16 %r, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @uses_scratch(ptr addrspace(1) %out, i32 %index, i32 %value) {
  %array = alloca [100 x i32], addrspace(5)
  %at = getelementptr i32, ptr addrspace(5) %array, i32 %index
  store volatile i32 %value, ptr addrspace(5) %at
  %r = load volatile i32, ptr addrspace(5) %at
  store i32 %r, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @reverses(ptr addrspace(1) %data) "amdgpu-flat-work-group-size"="128,128" !reqd_work_group_size !0 {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(1) %data, i32 %id
  %value = load i32, ptr addrspace(1) %own
  %slot = getelementptr i32, ptr addrspace(3) @tile, i32 %id
  store i32 %value, ptr addrspace(3) %slot
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %mirror = sub i32 127, %id
  %other = getelementptr i32, ptr addrspace(3) @tile, i32 %mirror
  %r = load i32, ptr addrspace(3) %other
  store i32 %r, ptr addrspace(1) %own
  ret void
}

define amdgpu_kernel void @counts(ptr addrspace(1) %total) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %old = atomicrmw add ptr addrspace(1) %total, i32 %id syncscope("agent") monotonic
  ret void
}

!0 = !{i32 128, i32 1, i32 1}
