; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1200 -structurizecfg-skip-uniform-regions < %s
; The loop's header is copied into its latch, which gives the loop two entries. The bug keeps its
; name, whichever edge is taken to close the loop.
; EXPECT: error missing-wait in two_entries on gfx1200 from loop-fence-wait
define void @two_entries(i32 inreg %n, ptr addrspace(1) %a) {
entry:
  br label %loop
loop:
  %0 = and i32 %n, 1
  %1 = icmp eq i32 %0, 0
  br i1 %1, label %arm, label %arm1
arm:
  store i32 0, ptr addrspace(1) %a, align 16
  br label %join
arm1:
  store i64 0, ptr addrspace(3) null, align 16
  br label %join
join:
  %2 = icmp sgt i32 %n, 0
  br i1 %2, label %rest, label %after
rest:
  fence release
  br label %loop
after:
  ret void
}
