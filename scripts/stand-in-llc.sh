# shellcheck shell=bash disable=SC2154
# Part of the mutate-*.sh scripts, which set WORK and REAL_LLC. For `fill_quotas` they also set seed, gpus,
# quota and out, and define `mutate`.

# Compiles each stage once, and answers a request for assembly with the round that the input names.
# The dumps of MIR come on standard error, and are the same in every round.
cat > "$WORK/llc" <<'END'
#!/bin/sh
stage=0.s
for word; do case $word in --version | -stop-*) stage=$word ;; esac; done
dumps=$WORK/job/$stage.dumps
if [ -e "$WORK/job/$stage" ]; then
  round=$(sed -n '$s/^; round //p')
  [ "$stage" = 0.s ] && stage=${round:-0}.s
else
  "$REAL_LLC" "$@" > "$WORK/job/$stage" 2> "$dumps" || { cat "$dumps" >&2; exit 1; }
fi
cat "$dumps" >&2
exec cat "$WORK/job/$stage"
END
chmod +x "$WORK/llc"

# Mutates files drawn from these paths until each GPU has its quota.
fill_quotas() {
  local files left gpu goal pick
  RANDOM=$seed
  mapfile -t files < <(find "$@" -name '*.ll' | LC_ALL=C sort)
  for gpu in ${gpus//,/ }; do
    goal=$(($(wc -l < "$out/mutants.tsv") + quota))
    left=("${files[@]}")
    while ((${#left[@]} > 0 && $(wc -l < "$out/mutants.tsv") < goal)); do
      pick=$((RANDOM % ${#left[@]}))
      mutate "${left[pick]}" "$gpu" >> "$out/mutants.tsv"
      left[pick]=${left[-1]}
      unset 'left[-1]'
    done
  done
}
