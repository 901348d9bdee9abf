; Issue stalls while lgkmcnt is full, so 15 younger accesses prove one done.
full_counter:
  ds_read_b32 v0, v8
  ds_read_b32 v1, v8
  ds_write_b32 v8, v9
  ds_write_b32 v8, v9
  ds_write_b32 v8, v9
  ds_write_b32 v8, v9
  ds_write_b32 v8, v9
  ds_write_b32 v8, v9
  ds_write_b32 v8, v9
  ds_write_b32 v8, v9
  ds_write_b32 v8, v9
  ds_write_b32 v8, v9
  ds_write_b32 v8, v9
  ds_write_b32 v8, v9
  ds_write_b32 v8, v9
  ds_write_b32 v8, v9
  v_mov_b32 v2, v0
  v_mov_b32 v2, v1                            ; error missing-wait lgkmcnt(14)
  s_barrier
  s_endpgm

accumulators_are_their_own_file:
  global_load_dword a0, v[8:9], off
  v_mov_b32 v0, 0
  v_accvgpr_read_b32 v1, a0                   ; error missing-wait vmcnt(0)
  s_endpgm
