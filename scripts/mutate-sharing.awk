# Part of mutate-sharing.sh. Reads assembly, and writes it as 0.s and each mutant as LINE-CHANGE.s.
# Prints a row for each mutant: line, kind, change. Every line keeps its number. Only kernels
# are changed, as callees and shaders are not launched by themselves.
#
# A pipeline wait is one on asynccnt or tensorcnt, one on vmcnt while a direct load has come since
# the last wait for all of vmcnt, and the last one for LDS before a barrier.

function number(text,    value, i) {
  if (text !~ /^0x/) return text + 0
  for (i = 3; i <= length(text); i++) value = 16 * value + index("0123456789abcdef", substr(text, i, 1)) - 1
  return value
}

# The wait with this much added to one counter. A counter at `most` does not wait.
function raised(text, counter, step, most,    count, rest) {
  if (match(text, counter "\\([0-9]+")) {
    count = substr(text, RSTART + length(counter) + 1, RLENGTH - length(counter) - 1) + step
    return substr(text, 1, RSTART + length(counter)) (count < most ? count : most) substr(text, RSTART + RLENGTH)
  }
  # From gfx12 on, the count is the low byte of the operand.
  match(text, /[ \t](0x[0-9a-f]+|[0-9]+)[ \t]*$/)
  count = number(substr(text, RSTART + 1))
  rest = count - count % 256
  count = count % 256 + step
  return substr(text, 1, RSTART) (rest + (count < most ? count : most))
}

function write(name, line, text, other_line,    path, i) {
  path = job "/" name ".s"
  for (i = 1; i <= NR; i++) print (i == line ? text : i == other_line ? "" : lines[i]) > path
  close(path)
}

function mutant(line, kind, change, text, other_line) {
  write(line "-" change, line, text, other_line)
  print line "\t" kind "\t" change
}

function wait_mutants(line, kind, counter, most) {
  mutant(line, kind, "deleted-" counter, raised(lines[line], counter, most, most))
  mutant(line, kind, "weakened-" counter, raised(lines[line], counter, 1, most))
}

{ lines[NR] = $0 }

$1 == ".amdhsa_kernel" { kernels[$2 ":"] = 1 }

/\.amdgcn_target.*gfx[6-9]/ { has_short_counter = 1 }

END {
  write(0)
  for (i = 1; i <= NR; i++) {
    text = lines[i]
    sub(/[ \t]*;.*/, "", text)
    if (text ~ /^[A-Za-z_][A-Za-z_0-9]*:$/) is_kernel = text in kernels
    if (!is_kernel) continue
    if (text ~ /^[ \t]*(global_load_lds|buffer_load.* lds)/) has_direct_load = 1
    if (text ~ /^[ \t]*(ds_|s_endpgm)/) lds_wait = 0
    if (text ~ /^[ \t]*s_wait.*(lgkmcnt|dscnt)/) lds_wait = i
    if (text ~ /^[ \t]*s_wait_asynccnt/) wait_mutants(i, "copy wait", "asynccnt", 63)
    if (text ~ /^[ \t]*s_wait_tensorcnt/) wait_mutants(i, "copy wait", "tensorcnt", 63)
    if (text ~ /^[ \t]*s_waitcnt.*vmcnt/ && has_direct_load) {
      wait_mutants(i, "copy wait", "vmcnt", 63)
      has_direct_load = text !~ /vmcnt\(0\)/
    }
    if (text ~ /^[ \t]*s_barrier(_signal.*)?[ \t]*$/) {
      if (lds_wait) wait_mutants(lds_wait, "LDS wait", "lgkmcnt", has_short_counter ? 15 : 63)
      lds_wait = 0
      if (text ~ /signal/) signal = i
      else mutant(i, "barrier", "deleted", "")
    }
    if (text ~ /^[ \t]*s_barrier_wait/) mutant(i, "barrier", "deleted", "", signal)
  }
}
