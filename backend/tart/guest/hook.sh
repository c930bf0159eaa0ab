# Runs the hook that was stored, and prints its exit status. What it leaves in
# the background has none of exec's streams, which exec would wait for.
/bin/sh "$state/enter" "$runner" /bin/sh -e "$state/hook" </dev/null >>"$state/output" 2>&1
echo $?
rm -f "$state/hook"
[ -z "$(tail -c 1 "$state/output")" ] || echo >>"$state/output"
