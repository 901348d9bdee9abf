; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1010 < %s
; On gfx101x, a VALU instruction must not overwrite an SGPR that a scalar load reads, unless a scalar
; instruction stands between them. LLVM takes `sched_barrier` for one, though it is only a comment.
; EXPECT: error missing-wait-state in marked on gfx1010

define amdgpu_cs void @marked(ptr addrspace(4) inreg %table, i64 inreg %base, i32 %index) {
  %x = load i32, ptr addrspace(4) %table
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %offset = zext i32 %index to i64
  %address = add i64 %base, %offset
  %to = inttoptr i64 %address to ptr
  store i32 %x, ptr %to
  ret void
}
