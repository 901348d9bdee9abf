; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx900 < %s
; The value is loaded once; a wait for it inside the loop also stalls on every trip's store.
; Right: s_waitcnt vmcnt(0) once before the loop and none inside it.
; EXPECT: nothing
define amdgpu_cs void @spread(ptr addrspace(1) %src, <4 x i32> inreg %buf, i32 inreg %n) {
entry:
  %x = load i32, ptr addrspace(1) %src
  br label %trip
trip:
  %i = phi i32 [ 0, %entry ], [ %j, %trip ]
  %y = xor i32 %x, %i
  call void @llvm.amdgcn.raw.buffer.store.i32(i32 %y, <4 x i32> %buf, i32 0, i32 %i, i32 0)
  %j = add i32 %i, 4
  %more = icmp ult i32 %j, %n
  br i1 %more, label %trip, label %done
done:
  ret void
}
declare void @llvm.amdgcn.raw.buffer.store.i32(i32, <4 x i32>, i32, i32, i32)
