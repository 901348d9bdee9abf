stronger_than_needed:
  global_load_dword v0, v[8:9], off
  global_load_dword v1, v[8:9], off
  s_waitcnt vmcnt(0)                          ; note strong-wait vmcnt(1)
  v_mov_b32 v2, v0
  s_waitcnt lgkmcnt(0)                        ; note needless-wait
  s_endpgm

only_one_of_two_is_needless:
  ds_read_b32 v0, v8
  s_waitcnt lgkmcnt(0)
  s_waitcnt lgkmcnt(0)                        ; note needless-wait
  v_mov_b32 v2, v0
  s_endpgm

may_be_a_fence:
  global_store_dword v[8:9], v0, off
  s_waitcnt vmcnt(0)
  global_store_dword v[10:11], v1, off
  s_endpgm

could_leave_the_loop:
  s_load_dword s0, s[8:9], 0
.Lloop:
  s_waitcnt lgkmcnt(0)                        ; note hoistable-wait
  v_add_u32 v0, s0, v0
  s_cbranch_scc1 .Lloop
  s_endpgm

must_stay_in_the_loop:
  s_load_dword s0, s[8:9], 0
.Lpipelined:
  s_waitcnt lgkmcnt(0)
  v_add_u32 v0, s0, v0
  s_load_dword s0, s[8:9], 0
  s_cbranch_scc1 .Lpipelined
  s_endpgm
