#compdef snap-cache snap-events snap-export snap-html snap-peak snap-replay snap-slice snap-unpickle
# Generated from the tools' option tables by `make completions`.

case $service in
snap-cache) _arguments -s \
    '--list[list the entries, the last used first]' \
    '--clear[remove every entry]' \
    '--pad=[bytes that the allocator adds to each request, else inferred]:value: ' \
    '--cache[keep the replayed input for the next run\: see snap-cache]' \
    '--format=[the format]:value:(table tsv csv json jsonl binary text)' \
    '-f+[the format]:value:(table tsv csv json jsonl binary text)' \
    '--columns=[only these columns, in this order]:value:(key kind source bytes used)' \
    '-c+[only these columns, in this order]:value:(key kind source bytes used)' \
    '--no-header[leave out the header line]' \
    '-H[leave out the header line]' \
    '--output=[write this file, whole or not at all]:value:_files' \
    '-o+[write this file, whole or not at all]:value:_files' \
    '--help[show this help]' \
    '-h[show this help]' \
    '--version[show the version]' \
    '--describe[describe the options and columns as JSON]' \
    '*:file:_files' ;;
snap-events) _arguments -s \
    '*--action=[only events with these actions, such as alloc or oom]:value:(alloc free_requested free_completed segment_alloc segment_free segment_map segment_unmap oom snapshot)' \
    '--from=[start with this moment'"'"'s event]:value:(peak peak\:reserved start end oom)' \
    '--to=[end with this moment'"'"'s event]:value:(peak peak\:reserved start end oom)' \
    '--metric=[the counter that the moment peak is of]:value:(requested allocated active reserved)' \
    '-m+[the counter that the moment peak is of]:value:(requested allocated active reserved)' \
    '--device=[only this device, or host for pinned memory]:value: ' \
    '-d+[only this device, or host for pinned memory]:value: ' \
    '*--stream=[only blocks on this stream]:value: ' \
    '*--pool=[only blocks in this pool\: small, large, private or private\:A,B]:value:(small large private)' \
    '--min-size=[only requests of at least this size]:value: ' \
    '--max-size=[only requests of at most this size]:value: ' \
    '*--grep=[only blocks whose stack has a matching file or function]:value: ' \
    '*--exclude=[no blocks whose stack has a matching file or function]:value: ' \
    '*--site=[only blocks of this site, such as train.py\:12]:value: ' \
    '*--category=[only blocks of this category, such as activation]:value: ' \
    '--user-code=[the files that are yours, if you work inside a library]:value: ' \
    '--rules=[add categories\: a name and a regular expression on each line]:value:_files' \
    '--step-mark=[the record_function range that ends a step]:value: ' \
    '--pad=[bytes that the allocator adds to each request, else inferred]:value: ' \
    '--cache[keep the replayed input for the next run\: see snap-cache]' \
    '--format=[the format]:value:(table tsv csv json jsonl binary text)' \
    '-f+[the format]:value:(table tsv csv json jsonl binary text)' \
    '--columns=[only these columns, in this order]:value:(device event seconds action address size block_size stream pool requested allocated active reserved)' \
    '-c+[only these columns, in this order]:value:(device event seconds action address size block_size stream pool requested allocated active reserved)' \
    '--no-header[leave out the header line]' \
    '-H[leave out the header line]' \
    '--output=[write this file, whole or not at all]:value:_files' \
    '-o+[write this file, whole or not at all]:value:_files' \
    '--help[show this help]' \
    '-h[show this help]' \
    '--version[show the version]' \
    '--describe[describe the options and columns as JSON]' \
    '*:file:_files' ;;
snap-export) _arguments -s \
    '--strip-paths[remove directories from frames and other text]' \
    '--top=[perfetto\: draw this many of the largest blocks]:value: ' \
    '--samples=[perfetto\: thin each counter to about this many points]:value: ' \
    '--device=[only this device, or host for pinned memory]:value: ' \
    '-d+[only this device, or host for pinned memory]:value: ' \
    '*--stream=[only blocks on this stream]:value: ' \
    '*--pool=[only blocks in this pool\: small, large, private or private\:A,B]:value:(small large private)' \
    '--min-size=[only requests of at least this size]:value: ' \
    '--max-size=[only requests of at most this size]:value: ' \
    '*--grep=[only blocks whose stack has a matching file or function]:value: ' \
    '*--exclude=[no blocks whose stack has a matching file or function]:value: ' \
    '*--site=[only blocks of this site, such as train.py\:12]:value: ' \
    '*--category=[only blocks of this category, such as activation]:value: ' \
    '--user-code=[the files that are yours, if you work inside a library]:value: ' \
    '--rules=[add categories\: a name and a regular expression on each line]:value:_files' \
    '--step-mark=[the record_function range that ends a step]:value: ' \
    '--pad=[bytes that the allocator adds to each request, else inferred]:value: ' \
    '--cache[keep the replayed input for the next run\: see snap-cache]' \
    '--format=[the format]:value:(pickle json perfetto)' \
    '-f+[the format]:value:(pickle json perfetto)' \
    '--output=[write this file, whole or not at all]:value:_files' \
    '-o+[write this file, whole or not at all]:value:_files' \
    '--help[show this help]' \
    '-h[show this help]' \
    '--version[show the version]' \
    '--describe[describe the options and columns as JSON]' \
    '*:file:_files' ;;
snap-html) _arguments -s \
    '--align=[what the ranks have in common]:value:(clock start step)' \
    '--rank-pattern=[captures the rank in a file'"'"'s name or path]:value: ' \
    '--device=[only this device, or host for pinned memory]:value: ' \
    '-d+[only this device, or host for pinned memory]:value: ' \
    '*--stream=[only blocks on this stream]:value: ' \
    '*--pool=[only blocks in this pool\: small, large, private or private\:A,B]:value:(small large private)' \
    '--min-size=[only requests of at least this size]:value: ' \
    '--max-size=[only requests of at most this size]:value: ' \
    '*--grep=[only blocks whose stack has a matching file or function]:value: ' \
    '*--exclude=[no blocks whose stack has a matching file or function]:value: ' \
    '*--site=[only blocks of this site, such as train.py\:12]:value: ' \
    '*--category=[only blocks of this category, such as activation]:value: ' \
    '--user-code=[the files that are yours, if you work inside a library]:value: ' \
    '--rules=[add categories\: a name and a regular expression on each line]:value:_files' \
    '--step-mark=[the record_function range that ends a step]:value: ' \
    '--pad=[bytes that the allocator adds to each request, else inferred]:value: ' \
    '--cache[keep the replayed input for the next run\: see snap-cache]' \
    '--output=[write this file, whole or not at all]:value:_files' \
    '-o+[write this file, whole or not at all]:value:_files' \
    '--help[show this help]' \
    '-h[show this help]' \
    '--version[show the version]' \
    '--describe[describe the options and columns as JSON]' \
    '*:file:_files' ;;
snap-peak) _arguments -s \
    '--metric=[only these counters]:value:(requested allocated active reserved)' \
    '-m+[only these counters]:value:(requested allocated active reserved)' \
    '--by=[the peaks within each span]:value:(step mark)' \
    '--fail-above=[exit 1 if a device'"'"'s peak allocated, or that of -m, is above this]:value: ' \
    '--budgets=[exit 1 if a peak is above its limit in this CSV of source, device, metric, limit]:value:_files' \
    '--label=[add a column that holds this text, such as a commit]:value: ' \
    '--device=[only this device, or host for pinned memory]:value: ' \
    '-d+[only this device, or host for pinned memory]:value: ' \
    '*--stream=[only blocks on this stream]:value: ' \
    '*--pool=[only blocks in this pool\: small, large, private or private\:A,B]:value:(small large private)' \
    '--min-size=[only requests of at least this size]:value: ' \
    '--max-size=[only requests of at most this size]:value: ' \
    '*--grep=[only blocks whose stack has a matching file or function]:value: ' \
    '*--exclude=[no blocks whose stack has a matching file or function]:value: ' \
    '*--site=[only blocks of this site, such as train.py\:12]:value: ' \
    '*--category=[only blocks of this category, such as activation]:value: ' \
    '--user-code=[the files that are yours, if you work inside a library]:value: ' \
    '--rules=[add categories\: a name and a regular expression on each line]:value:_files' \
    '--step-mark=[the record_function range that ends a step]:value: ' \
    '--pad=[bytes that the allocator adds to each request, else inferred]:value: ' \
    '--cache[keep the replayed input for the next run\: see snap-cache]' \
    '--format=[the format]:value:(table tsv csv json jsonl)' \
    '-f+[the format]:value:(table tsv csv json jsonl)' \
    '--columns=[only these columns, in this order]:value:(source device metric bytes event seconds quality margin opening span label)' \
    '-c+[only these columns, in this order]:value:(source device metric bytes event seconds quality margin opening span label)' \
    '--no-header[leave out the header line]' \
    '-H[leave out the header line]' \
    '--output=[write this file, whole or not at all]:value:_files' \
    '-o+[write this file, whole or not at all]:value:_files' \
    '--help[show this help]' \
    '-h[show this help]' \
    '--version[show the version]' \
    '--describe[describe the options and columns as JSON]' \
    '*:file:_files' ;;
snap-replay) _arguments -s \
    '--device=[only this device, or host for pinned memory]:value: ' \
    '-d+[only this device, or host for pinned memory]:value: ' \
    '--pad=[bytes that the allocator adds to each request, else inferred]:value: ' \
    '--cache[keep the replayed input for the next run\: see snap-cache]' \
    '--format=[the format]:value:(binary text)' \
    '-f+[the format]:value:(binary text)' \
    '--output=[write this file, whole or not at all]:value:_files' \
    '-o+[write this file, whole or not at all]:value:_files' \
    '--help[show this help]' \
    '-h[show this help]' \
    '--version[show the version]' \
    '--describe[describe the options and columns as JSON]' \
    '*:file:_files' ;;
snap-slice) _arguments -s \
    '--from=[the first event of the window]:value:(peak peak\:reserved start end oom)' \
    '--to=[the last event of the window]:value:(peak peak\:reserved start end oom)' \
    '--at=[just the state at this moment, without events]:value:(peak peak\:reserved start end oom)' \
    '--metric=[the counter]:value:(requested allocated active reserved)' \
    '-m+[the counter]:value:(requested allocated active reserved)' \
    '--slices=[cut into this many parts, in the new folder that -o names]:value: ' \
    '--max-events=[or into parts of at most this many events]:value: ' \
    '--device=[only this device, or host for pinned memory]:value: ' \
    '-d+[only this device, or host for pinned memory]:value: ' \
    '*--stream=[only blocks on this stream]:value: ' \
    '*--pool=[only blocks in this pool\: small, large, private or private\:A,B]:value:(small large private)' \
    '--min-size=[only requests of at least this size]:value: ' \
    '--max-size=[only requests of at most this size]:value: ' \
    '*--grep=[only blocks whose stack has a matching file or function]:value: ' \
    '*--exclude=[no blocks whose stack has a matching file or function]:value: ' \
    '*--site=[only blocks of this site, such as train.py\:12]:value: ' \
    '*--category=[only blocks of this category, such as activation]:value: ' \
    '--user-code=[the files that are yours, if you work inside a library]:value: ' \
    '--rules=[add categories\: a name and a regular expression on each line]:value:_files' \
    '--step-mark=[the record_function range that ends a step]:value: ' \
    '--pad=[bytes that the allocator adds to each request, else inferred]:value: ' \
    '--cache[keep the replayed input for the next run\: see snap-cache]' \
    '--format=[the format]:value:(binary text pickle json)' \
    '-f+[the format]:value:(binary text pickle json)' \
    '--output=[write this file, whole or not at all]:value:_files' \
    '-o+[write this file, whole or not at all]:value:_files' \
    '--help[show this help]' \
    '-h[show this help]' \
    '--version[show the version]' \
    '--describe[describe the options and columns as JSON]' \
    '*:file:_files' ;;
snap-unpickle) _arguments -s \
    '--format=[the format]:value:(binary text)' \
    '-f+[the format]:value:(binary text)' \
    '--output=[write this file, whole or not at all]:value:_files' \
    '-o+[write this file, whole or not at all]:value:_files' \
    '--help[show this help]' \
    '-h[show this help]' \
    '--version[show the version]' \
    '--describe[describe the options and columns as JSON]' \
    '*:file:_files' ;;
esac
