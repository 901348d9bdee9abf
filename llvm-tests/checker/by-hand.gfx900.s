/* Code as people write it. What is not understood must be unchecked,
   and must not hide the functions around it. */
.set vData, 4
vNext = vData + 1
.macro load_it to
  global_load_dword \to, v[8:9], off
.endm

symbols: GLOBAL_LOAD_DWORDX2 V[vData:vData+1], V[8:9], OFF // two registers
  V_MOV_B32 V0, V[vNext]                      ; error missing-wait vmcnt(0)
  S_ENDPGM

uses_a_macro:
  load_it v0
  v_mov_b32 v1, v0                            ; error missing-wait vmcnt(0)
  s_endpgm

repeats:
.rept 2
  v_mov_b32 v1, v0                            ; error missing-wait vmcnt(0)
  global_load_dword v0, v[8:9], off
.endr
  s_endpgm

encodes_by_hand:
  global_load_dword v0, v[8:9], off
  .long 0xbf8c0f70
  v_mov_b32 v1, v0
  s_endpgm

from_the_future:
  global_load_teleport_b32 v0, v[8:9], off    ; warning unchecked
  s_endpgm

jumps_nowhere:
  s_cbranch_scc1 missing                      ; warning unchecked
  s_endpgm

computed_jump:
  s_mov_b32 s0, .Lcase
  s_setpc_b64 s[0:1]                          ; warning unchecked
.Lcase:
  s_endpgm

counts_by_symbol:
  global_load_dword v0, v[8:9], off
  s_waitcnt vmcnt(elsewhere)                  ; warning unchecked
  s_endpgm
