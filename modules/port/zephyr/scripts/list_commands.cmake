# Writes to OUTPUT the top-level shell commands that LIBRARY registers. Each has its own section.
set(section "_shell_root_cmds\\.static\\.shell_cmd_([A-Za-z0-9_]+)_$")
file(STRINGS ${LIBRARY} names REGEX ${section})
list(TRANSFORM names REPLACE ".*${section}" "\\1")
list(REMOVE_DUPLICATES names)
list(JOIN names " " names)
file(WRITE ${OUTPUT} "const char etch_application_commands[] = \"${names}\";\n")
