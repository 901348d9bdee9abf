; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1010 < %s
; The store reads EXEC, and s_and_saveexec overwrites it with no VALU instruction between. LLVM waits
; for vm_vsrc only before the s_or_b32 that restores EXEC, which names the register.
; EXPECT: warning missing-wait-state in guarded on gfx1010 from saveexec-after-access
define void @guarded(ptr addrspace(1) %p, i32 %x) {
  %small = icmp ult i32 %x, 9
  store i32 %x, ptr addrspace(1) %p
  br i1 %small, label %then, label %end
then:
  call void @llvm.amdgcn.s.sleep(i32 1)
  br label %end
end:
  ret void
}
