; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 < %s
; LLVM cannot see a load in inline assembly, so its wait is the author's.
; EXPECT: error missing-wait in forgets on gfx900
; EXPECT: warning unproved-wait in forgets on gfx900
; EXPECT: warning unchecked in misspells on gfx900

define i32 @forgets(ptr addrspace(1) %p) {
  %x = call i32 asm sideeffect "global_load_dword $0, $1, off", "=&v,v"(ptr addrspace(1) %p)
  %y = add i32 %x, 1
  ret i32 %y
}

define i32 @remembers(ptr addrspace(1) %p) {
  %x = call i32 asm sideeffect "global_load_dword $0, $1, off", "=&v,v"(ptr addrspace(1) %p)
  %ready = call i32 asm sideeffect "s_waitcnt vmcnt(${2:n})", "=v,0,n"(i32 %x, i32 0)
  %y = add i32 %ready, 1
  ret i32 %y
}

define void @loops(i32 inreg %n) {
  call void asm sideeffect "again_${:uid}: s_cmp_eq_u32 $0, 0\0As_cbranch_scc0 again_${:uid}", "s,~{scc}"(i32 %n)
  ret void
}

define void @misspells() {
  call void asm sideeffect "v_frobnicate v0", ""()
  ret void
}
