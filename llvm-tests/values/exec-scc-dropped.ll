; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
; EXPECT: error wrong-value in choose on gfx942
; One compare feeds a branch and a select. A late peephole deletes the s_and_b64 that sets SCC for the select.
; Wrong: s_cselect_b32 reads the overflow flag of the unrelated s_add_i32.
; With x = y = 0, a = 0x7fffffff and b = 1 the right out[1] is 1; the wrong code stores 0x7fffffff.
define amdgpu_kernel void @choose(ptr addrspace(1) %out, i64 %x, i64 %y, i32 %a, i32 %b) {
entry:
  %small = icmp slt i64 %x, %y
  %pick = select i1 %small, i32 %a, i32 %b
  %tag = add i32 %a, %b
  store i32 %tag, ptr addrspace(1) %out
  br i1 %small, label %end, label %write
write:
  %second = getelementptr i32, ptr addrspace(1) %out, i32 1
  store i32 %pick, ptr addrspace(1) %second
  br label %end
end:
  ret void
}
