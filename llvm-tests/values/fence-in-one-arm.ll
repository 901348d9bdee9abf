; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1200 -global-isel < %s
; EXPECT: nothing
; COUNTS: values 1 passed
;
; The arms may run in either order, as the fence holds only for the lanes that take the second.

define amdgpu_cs i32 @f(ptr addrspace(1) inreg %cell, i32 %which) {
entry:
  switch i32 %which, label %second [ i32 1, label %first ]
first:
  %old = atomicrmw add ptr addrspace(1) %cell, i32 1 monotonic
  ret i32 %old
second:
  fence seq_cst
  %unused = atomicrmw or ptr addrspace(1) %cell, i32 1 monotonic
  ret i32 0
}
