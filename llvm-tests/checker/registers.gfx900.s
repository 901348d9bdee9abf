; Each comment that starts with `error`, `warning` or `note` declares a finding on its line: the
; rule, then what it needs. tests/checker.rs holds the findings against them.

counts_younger_loads:
  global_load_dword v0, v[8:9], off
  global_store_dword v[8:9], v1, off
  global_load_dwordx4 v[2:5], v[8:9], off
  s_waitcnt vmcnt(2)
  v_mov_b32 v10, v0
  v_mov_b32 v5, 0                             ; error missing-wait vmcnt(0)
  s_endpgm

too_weak:
  global_load_dword v0, v[8:9], off
  global_load_dword v1, v[8:9], off
  global_load_dword v2, v[8:9], off
  s_waitcnt vmcnt(2)
  v_add_f32 v3, v0, v1                        ; error missing-wait vmcnt(1)
  s_endpgm

scalar_loads_are_unordered:
  s_load_dword s0, s[8:9], 0
  s_load_dwordx2 vcc, s[8:9], 0
  s_waitcnt lgkmcnt(1)                        ; note needless-wait
  s_add_u32 s1, s0, 1                         ; error missing-wait lgkmcnt(0)
  v_div_fmas_f32 v0, v1, v2, v3               ; error missing-wait lgkmcnt(0)
  s_memtime s[2:3]
  s_load_dword s3, s[8:9], 0                  ; error missing-wait lgkmcnt(0)
  s_endpgm

permutes_count:
  ds_bpermute_b32 v0, v1, v2
  ds_swizzle_b32 v3, v1 offset:swizzle(SWAP,1)
  v_mov_b32 v4, v0                            ; error missing-wait lgkmcnt(1)
  s_endpgm

gds_is_no_younger_lds:
  ds_read_b32 v0, v1
  ds_add_u32 v1, v2 gds
  s_waitcnt lgkmcnt(1)                        ; note needless-wait
  v_mov_b32 v4, v0                            ; error missing-wait lgkmcnt(0)
  v_mov_b32 v2, 0                             ; error missing-wait expcnt(0)
  s_endpgm

sources_disagree:
  s_load_dword s0, s[8:9], 0
  ds_read_b32 v0, v8
  ds_read_b32 v1, v8
  s_waitcnt lgkmcnt(1)
  v_mov_b32 v4, v0                            ; warning unproved-wait lgkmcnt(0)
  ds_read_b32 v1, v8                          ; warning unproved-wait lgkmcnt(0)
  s_endpgm

flat_counts_twice_and_out_of_order:
  flat_load_dword v0, v[8:9]
  s_waitcnt vmcnt(0)
  v_mov_b32 v4, v0                            ; error missing-wait lgkmcnt(0)
  global_load_dword v1, v[8:9], off
  flat_load_dword v2, v[8:9]
  v_mov_b32 v4, v1                            ; error missing-wait vmcnt(0)
  s_endpgm

a_flat_load_left_on_vmcnt_is_a_plain_load:
  flat_load_dword v0, v[8:9]
  s_waitcnt lgkmcnt(0)
  global_load_dword v0, v[8:9], off
  s_endpgm

loads_of_one_class_write_in_order:
  buffer_load_dword v0, off, s[0:3], 0
  global_load_dword v0, v[8:9], off
  image_sample v0, v[8:9], s[0:7], s[8:11] dmask:1   ; error missing-wait vmcnt(0)
  s_endpgm

atomics_return_only_with_glc:
  buffer_atomic_add v0, off, s[0:3], 0
  v_mov_b32 v0, 0
  global_atomic_add v1, v[8:9], v0, off glc
  v_mov_b32 v0, v1                            ; error missing-wait vmcnt(0)
  s_endpgm

exports_read_late:
  exp pos0 v0, v0, off, off done
  exp param0 v1, v1, off, off
  v_mov_b32 v0, 0                             ; error missing-wait expcnt(0)
  v_cmpx_eq_u32 vcc, 0, v1                    ; error missing-wait expcnt(0)
  s_endpgm

back_edge:
1: v_mov_b32 v1, v0                           ; error missing-wait vmcnt(0)
  global_load_dword v0, v[8:9], off
  s_cbranch_scc1 1b
  s_endpgm

irreducible:
  s_cbranch_scc0 second
first:
  global_load_dword v0, v[8:9], off
  s_cbranch_vccz done
second:
  v_mov_b32 v1, v0                            ; error missing-wait vmcnt(0)
  s_branch first
done:
  s_endpgm

long_branch:
  global_load_dword v0, v[8:9], off
  s_getpc_b64 s[0:1]
.Lpost_getpc0:
  s_add_u32 s0, s0, (.Lfar-.Lpost_getpc0)&4294967295
  s_addc_u32 s1, s1, (.Lfar-.Lpost_getpc0)>>32
  s_setpc_b64 s[0:1]
.Lfar:
  v_mov_b32 v1, v0                            ; error missing-wait vmcnt(0)
  s_endpgm
