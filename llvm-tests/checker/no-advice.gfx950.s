a_double_buffer_needs_its_partial_wait:
  global_load_lds_dword v[2:3], off
  global_load_lds_dword v[4:5], off
  s_waitcnt vmcnt(1)
  s_barrier
  s_endpgm

so_does_the_older_of_two_stores_before_a_barrier:
  ds_write_b32 v0, v1
  ds_write_b32 v2, v1
  s_waitcnt lgkmcnt(1)
  s_barrier
  s_endpgm

a_higher_count_would_let_a_direct_load_go:
  global_load_dword v1, v[2:3], off
  global_load_lds_dword v[2:3], off
  global_load_lds_dword v[4:5], off
  s_waitcnt vmcnt(1)
  v_mov_b32 v6, v1
  s_barrier
  s_endpgm

nothing_is_known_of_code_that_no_path_reaches:
  s_endpgm
.Lunknown:
  s_waitcnt vmcnt(0)
  s_endpgm

nor_of_what_follows_an_excerpt:
  global_load_dword v1, v[2:3], off
  s_waitcnt vmcnt(0)
