#include <snap/cli_groups.h>

enum { ROWS_FOR_PEOPLE = 20 };

const char *const snap_frames_names[] = {"clean", "all", NULL};

snap_grouping snap_cli_grouping(const snap_argument *by, const snap_argument *frames) {
    snap_grouping grouping = {.count = by->chosen.count, .all_frames = frames && frames->number};
    for (size_t i = 0; i < grouping.count; i++)
        grouping.keys[i] = (snap_key)by->chosen.at[i];
    return grouping;
}

uint64_t snap_cli_top(const snap_cli *cli, const snap_argument *top) {
    return top->given || !snap_cli_for_people(cli) ? top->number : ROWS_FOR_PEOPLE;
}

void snap_cli_folder_note(snap_cli *cli, const snap_attribution *attribution) {
    snap_text folder = attribution->state ? snap_user_folder(attribution) : (snap_text){0};
    if (folder.size)
        snap_cli_footnote(cli, "Your files are in %.*s", (int)folder.size, folder.at);
}
