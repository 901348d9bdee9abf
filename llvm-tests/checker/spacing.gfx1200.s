; Each comment that starts with `error` or `warning` declares a finding on its line. The second
; consumer of a function, where there is one, is just far enough.

sgpr_that_a_valu_has_read:
  v_mov_b32 v0, s4
  s_mov_b32 s5, 1
  v_mov_b32 v1, s5                                            ; error missing-wait-state s_wait_alu depctr_sa_sdst(0)
  s_mov_b32 s4, 1
  s_wait_alu 0xff9e
  v_mov_b32 v1, s4
  s_endpgm

kernels_start_clean:
  s_mov_b32 s5, 1
  v_mov_b32 v1, s5
  s_endpgm

callees_do_not:
  s_wait_loadcnt_dscnt 0
  s_wait_expcnt 0
  s_wait_samplecnt 0
  s_wait_bvhcnt 0
  s_wait_kmcnt 0
  v_cmp_eq_u32 vcc_lo, v0, v1
  v_cndmask_b32 v0, v1, v2, vcc_lo                            ; error missing-wait-state s_wait_alu depctr_va_vcc(0)
  s_wait_alu 0xfffd
  s_setpc_b64 s[30:31]

prefetch_settles_a_write:
  v_mov_b32 v0, s4
  v_readfirstlane_b32 s4, v1
  s_prefetch_data s[0:1], 0x0, null, 0
  v_mov_b32 v1, s4
  s_endpgm
