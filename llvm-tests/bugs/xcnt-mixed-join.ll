; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250 -O1 -global-isel < %s | FileCheck %s
; One arm leaves a scalar load on xcnt, and the other a store that may be replayed. The move after
; the join needs kmcnt for the load, and LLVM takes that wait to cover the store's sources too.
; EXPECT: error missing-wait in either on gfx1250 from xcnt-mixed-join
; COUNTS: waitcnt 1 match

; CHECK: global_store_b32
; CHECK-NOT: s_wait_xcnt
; CHECK: global_store_b32
define amdgpu_kernel void @either(ptr addrspace(1) %out, i32 %argument) {
entry:
  %never = icmp ne i32 0, 0
  br i1 %never, label %join, label %clear
clear:
  store i32 0, ptr addrspace(1) %out, align 16
  br label %join
join:
  %value = phi i32 [ 0, %clear ], [ %argument, %entry ]
  store i32 %value, ptr addrspace(1) %out
  ret void
}
