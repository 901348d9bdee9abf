; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1201 -mattr=+real-true16 < %s
; EXPECT: error wrong-value in f on gfx1201
;
; With true16, a uniform 16-bit load into one half of a word is lost if the word is used in another block.

define amdgpu_ps float @f(i32 %word) {
entry:
  %low = and i32 %word, 127
  %loaded = load volatile i16, ptr addrspace(3) null, align 16
  %halves = bitcast i32 %low to <2 x i16>
  %filled = insertelement <2 x i16> %halves, i16 %loaded, i32 1
  %both = bitcast <2 x i16> %filled to i32
  br label %next
next:
  %r = bitcast i32 %both to float
  ret float %r
}
