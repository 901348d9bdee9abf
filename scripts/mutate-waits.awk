# Part of mutate-waits.sh. Reads `wavediff explain` and then the assembly. Writes ROUND.s for each
# round, and prints a row for each mutant: round, function, line of the listing, change, reason.

function is_wait(text) {
  return text ~ /^[ \t]*s_wait(cnt(_vscnt)?|_[a-z_]+cnt)[ \t]/ && text !~ /asynccnt|tensorcnt/ || text ~ /^[ \t]*s_wait_alu .*(va_vdst|vm_vsrc)/
}

function number(text,    value, i) {
  if (text !~ /^0x/) return text + 0
  for (i = 3; i <= length(text); i++) value = 16 * value + index("0123456789abcdef", substr(text, i, 1)) - 1
  return value
}

# One more on the counter that the listing names first. In a pair of counters, that is loadcnt or else dscnt.
function weakened(text, counter,    step) {
  if (match(text, counter "\\([0-9]+"))
    return substr(text, 1, RSTART + length(counter)) (substr(text, RSTART + length(counter) + 1, RLENGTH - length(counter) - 1) + 1) substr(text, RSTART + RLENGTH)
  step = text ~ /s_wait_loadcnt_dscnt/ ? 256 : 1
  match(text, /[ \t](0x[0-9a-f]+|[0-9]+)[ \t]*$/)
  return substr(text, 1, RSTART) (number(substr(text, RSTART + 1)) + step)
}

BEGIN { srand(seed) }

FNR == NR {
  if (sub(/^; function /, "")) { name = $0; functions[name] = 0; open = 0; next }
  if ($0 ~ /^(note|warning|error)\[/) name = ""
  if (name == "") next
  code = substr($0, index($0, "|") + 1)
  if (is_wait(code)) { key = name SUBSEP (++functions[name]); listed[key] = $1; open = 1; next }
  if ($1 != "|") open = 0
  if (!open || !match(code, /[a-z_]+\([0-9]+\) [a-zA-Z ]+:/)) next
  split(substr(code, RSTART, RLENGTH - 1), parts, /\([0-9]+\) /)
  if (!(key in reason)) { counter[key] = parts[1]; reason[key] = parts[2]; waits[++wait_count] = key }
  # The waits at a function's entry are too easy.
  if (parts[2] == "entry") is_entry[key] = 1
  next
}

{
  lines[++line_count] = $0
  label = $1
  if (sub(/:$/, "", label) && label in functions) { name = label; nth = 0 }
  else if (is_wait($0)) line_of[name, ++nth] = line_count
}

END {
  for (; wait_count > 0 && planned < per_file; wait_count--) {
    pick = 1 + int(rand() * wait_count)
    key = waits[pick]
    waits[pick] = waits[wait_count]
    split(key, parts, SUBSEP)
    if (key in is_entry || !(key in line_of) || rounds[parts[1]] >= per_function) continue
    round = ++rounds[parts[1]]
    if (round > last_round) last_round = round
    change = rand() < 0.5 ? "deleted" : "weakened"
    changed[round, line_of[key]] = change == "deleted" ? "" : weakened(lines[line_of[key]], counter[key])
    print round "\t" parts[1] "\t" listed[key] "\t" change "\t" reason[key]
    planned++
  }
  for (round = 1; round <= last_round; round++)
    for (i = 1; i <= line_count; i++) print ((round, i) in changed ? changed[round, i] : lines[i]) > (job "/" round ".s")
}
