stores_read_their_data_late:
  buffer_store_dword v0, v[2:3], s[0:3], 0 addr64
  v_mov_b32 v2, 0
  v_mov_b32 v0, 0                             ; error missing-wait expcnt(0)
  s_endpgm

vcc_written_under_a_scalar_load:
  s_load_dword s0, s[2:3], 0
  v_cmp_eq_u32 vcc, 0, v0
  s_waitcnt lgkmcnt(0)
  s_mov_b32 s1, s0
  s_cbranch_vccz .La                          ; error stale-vccz lgkmcnt(0), then a write of vcc
.La:
  s_endpgm

vcc_rewritten:
  v_cmp_eq_u32 vcc, 0, v0
  s_load_dword s0, s[2:3], 0
  s_waitcnt lgkmcnt(0)
  s_mov_b64 vcc, vcc
  s_cbranch_vccz .Lb
.Lb:
  s_endpgm

the_trap_handler_reads_the_queue_pointer:
  s_load_dwordx2 s[0:1], s[4:5], 0
  s_trap 2                                    ; error missing-wait lgkmcnt(0)
  s_endpgm

from_another_generation:
  s_wait_kmcnt 0                              ; warning unchecked
  s_endpgm
