# Part of mutate-values.sh. Reads the names of the functions to damage, and then the assembly. Writes
# ROUND.s for each round, and prints a row for each mutant: round, function, line, kind, old and new text.

# Swaps the first of these pairs of words that the mnemonic has.
function swapped(text, pairs,    mnemonic, words, count, i) {
  mnemonic = text
  sub(/ .*/, "", mnemonic)
  count = split(pairs, words, " ")
  for (i = 1; i <= count; i++)
    if (sub(words[i], words[i + (i % 2 ? 1 : -1)], mnemonic)) return mnemonic substr(text, index(text " ", " "))
  return text
}

# Another register for one of the sources: the one below it, or above the first.
function other_source(text,    head, rest, count, starts, lengths, at, pick, number) {
  at = text ~ /^[a-z_]+_(store|write)|^s_cmp/ ? index(text, " ") : index(text, ",")
  if (!at || text ~ /@/) return text
  for (rest = substr(text, at); match(rest, /[ |-][vs][0-9]+/); rest = substr(rest, RSTART + RLENGTH)) {
    starts[++count] = length(text) - length(rest) + RSTART + 2
    lengths[count] = RLENGTH - 2
  }
  if (!count) return text
  pick = 1 + int(rand() * count)
  number = substr(text, starts[pick], lengths[pick]) + 0
  return substr(text, 1, starts[pick] - 1) (number ? number - 1 : 1) substr(text, starts[pick] + lengths[pick])
}

function other_offset(text) {
  if (text ~ /offset:0x/ || !match(text, /offset[01]?:[0-9]+/)) return text
  split(substr(text, RSTART, RLENGTH), parts, ":")
  return substr(text, 1, RSTART - 1) parts[1] ":" (parts[2] >= 16 ? parts[2] - 16 : parts[2] + 16) substr(text, RSTART + RLENGTH)
}

function offer(kind, text) {
  if (text == code) return
  offers[kind, ++offer_count[kind]] = name SUBSEP line_count SUBSEP code SUBSEP text
}

BEGIN {
  srand(seed)
  kind_count = split("opcode source offset branch spill exec", kinds, " ")
  # Each pair is written so that both of its instructions exist.
  opcodes = "_ashrrev_i _lshrrev_b _ashr_i _lshr_b _lshl_add_u32 _lshl_or_b32 _add_ _sub_ _and_ _or_ _xor_ _or_ _min_ _max_ _lshl _lshr"
  opcodes = opcodes " _lt_ _gt_ _le_ _ge_ _eq_u _lt_u _mul_lo_u _mul_hi_u _mul_f _add_f _floor_ _ceil_ _bfe_i _bfe_u _add3_u _or3_b _f32_i32 _f32_u32"
  no_twin = "^(v_add_f64|v_pk_add_f|v_lshl_add_u64|v_add_lshl|v_and_or|s_lshl[1-4]|s_cmp_eq_u64|v_dual_)"
}

FNR == NR { is_right[$0]; per_file += per_function; next }

{
  lines[++line_count] = $0
  code = $0
  sub(/^[ \t]+/, "", code)
  sub(/[ \t]*;.*/, "", code)
  gsub(/\t/, " ", code)
  if (code ~ /^[^.].*:$/) name = substr(code, 1, length(code) - 1)
  if (code ~ /^\.Lfunc_end/) name = ""
  if (!(name in is_right) || code !~ /^[a-z]+_[a-z0-9_]+ /) next
  if (code ~ /^[vs]_/ && code !~ no_twin) offer("opcode", swapped(code, opcodes))
  if (code ~ /^s_cbranch/) offer("branch", swapped(code, "scc0 scc1 vccz vccnz execz execnz"))
  if (code ~ /^s_(or|mov)_b(32|64) exec/) offer("exec", "")
  if ($0 ~ /; .*(Spill|Reload)$/ && code !~ /^s_clause/ || code ~ /^v_writelane/) offer("spill", "")
  offer("source", other_source(code))
  offer("offset", other_offset(code))
}

END {
  # The kinds take turns, as the rare ones would otherwise hardly be drawn.
  for (turn = 0; turn < kind_count * per_file && planned < per_file; turn++) {
    kind = kinds[1 + turn % kind_count]
    if (!offer_count[kind]) continue
    pick = 1 + int(rand() * offer_count[kind])
    split(offers[kind, pick], parts, SUBSEP)
    offers[kind, pick] = offers[kind, offer_count[kind]--]
    if (rounds[parts[1]] >= per_function) continue
    round = ++rounds[parts[1]]
    if (round > last_round) last_round = round
    changed[round, parts[2]] = "\t" parts[4]
    print round "\t" parts[1] "\t" parts[2] "\t" kind "\t" parts[3] "\t" parts[4]
    planned++
  }
  for (round = 1; round <= last_round; round++) {
    file = job "/" round ".s"
    for (i = 1; i <= line_count; i++) print ((round, i) in changed ? changed[round, i] : lines[i]) > file
    close(file)
  }
}
