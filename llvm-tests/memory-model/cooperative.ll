; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250 < %s | FileCheck %s
; A cooperative atomic is raised to the device's scope, and never lowered to it.
; EXPECT: nothing
; COUNTS: memory-model 1 match

; CHECK: flat_load_b32 {{.*}} scope:SCOPE_DEV
; CHECK: flat_store_b32 {{.*}} scope:SCOPE_SYS
define void @relay(ptr %from, ptr %to) {
  %value = call i32 @llvm.amdgcn.cooperative.atomic.load.32x4B.p0(ptr %from, i32 0, metadata !0)
  call void @llvm.amdgcn.cooperative.atomic.store.32x4B.p0(ptr %to, i32 %value, i32 0, metadata !1)
  ret void
}

!0 = !{!"workgroup"}
!1 = !{!""}
