; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx950 < %s
; The second store's offset cannot be evaluated, so our side takes it for the others' address. It
; must be the one left over, and not the narrow store.
; EXPECT: warning unchecked in crowded on gfx950
define amdgpu_cs void @crowded(i32 %0) {
entry:
  store <4 x i32> zeroinitializer, ptr addrspace(7) getelementptr inbounds nuw (i8, ptr addrspace(7) null, i32 48), align 16
  %1 = and i32 1, %0
  %2 = xor i32 %1, 1
  %3 = mul i32 %2, %2
  %4 = getelementptr i8, ptr addrspace(7) null, i32 %3
  %5 = getelementptr i8, ptr addrspace(7) %4, i32 48
  store <4 x i32> zeroinitializer, ptr addrspace(7) %5, align 16
  store i16 0, ptr addrspace(7) getelementptr inbounds nuw (i8, ptr addrspace(7) null, i32 48), align 16
  ret void
}
