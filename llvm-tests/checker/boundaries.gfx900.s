callee_without_entry_wait:
  v_mov_b32 v0, v1                            ; error missing-wait vmcnt(0) expcnt(0) lgkmcnt(0)
  s_setpc_b64 s[30:31]

returns_too_early:
  s_waitcnt 0
  global_store_dword v[0:1], v2, off
  s_setpc_b64 s[30:31]                        ; error missing-wait vmcnt(0)

the_callee_waits_for_arguments:
  global_load_dword v0, v[8:9], off
  s_load_dwordx2 s[4:5], s[8:9], 0
  s_swappc_b64 s[30:31], s[4:5]               ; error missing-wait lgkmcnt(0)
  v_mov_b32 v1, v0
  s_endpgm

barrier_without_back_off:
  ds_write_b32 v0, v1
  s_barrier                                   ; error missing-wait lgkmcnt(0)
  s_endpgm

geometry_done:
  buffer_store_dword v0, off, s[0:3], 0
  s_sendmsg sendmsg(MSG_GS_DONE, GS_OP_NOP)   ; error missing-wait vmcnt(0)
  s_endpgm

scalar_store:
  s_store_dword s0, s[2:3], 0
  s_cbranch_scc1 .Lunflushed
  s_dcache_wb
  s_endpgm
.Lunflushed:
  s_endpgm                                    ; error dirty-scalar-cache s_dcache_wb

half_of_vcc:
  s_mov_b32 vcc_lo, 0
  s_cbranch_vccz .Lhalf                       ; error stale-vccz a write of all of vcc
.Lhalf:
  s_endpgm

a_warning_for_each_unknown_overlap:
  buffer_load_dword v0, s[0:3], 0 offen lds
  v_mov_b32 v0, 0
  ds_read_b32 v1, v2                          ; warning unproved-wait vmcnt(0)
  buffer_load_dword v0, s[0:3], 0 offen lds
  ds_read_b32 v3, v2                          ; warning unproved-wait vmcnt(0)
  s_endpgm
