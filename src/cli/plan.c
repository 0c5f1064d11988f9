/* paceline plan */
#include "compare.h"

#include <stdlib.h>

/* The % may be left out, unless the number could be read as a fraction. */
static bool read_use(const char *text, double *percent) {
    char *end = NULL;
    *percent = strtod(text, &end);
    const bool valid = *percent > 0 && !end[*end == '%'];
    const bool is_ambiguous = *percent <= 1 && !*end;
    if (!valid)
        complain("--use takes a percentage above 0 and up to 100, not \"%s\"", text);
    else if (is_ambiguous)
        complain("--use %s is ambiguous; write %g%% or %g%%", text, 100 * *percent, *percent);
    return valid && !is_ambiguous;
}

int plan_purchase(command_line *line) {
    compare_request results = {0};
    pace_forecast_options forecast = {sizeof forecast};
    pace_plan_options options = {sizeof options, .compare = &results.options,
                                 .forecast = &forecast};
    int64_t samples = 0;
    const char *use = NULL;
    /* clang-format off */
    const flag_spec flags[] = {
        {FLAG_HEADING, .help = "Prices (each flag may be repeated)"},
        {FLAG_LIST, "--prices", "FILE", &options.prices, "your table of prices, or a catalog in SkyPilot's format"},
        {FLAG_LIST, "--instance", "SYSTEM=TYPE", &options.instances, "rent it as this, such as p3.16xlarge or V100:8"},
        {FLAG_LIST, "--region", "NAME", &options.regions, "only this region or zone, or all of \"us\""},

        {FLAG_HEADING, .help = "The job (default: a run as it was measured)"},
        {FLAG_COUNT, "--samples", "N", &samples, "it trains on this many samples"},
        {FLAG_NUMBER, "--scale", "X", &options.scale, "it is this many times as long, as with X epochs"},
        {FLAG_NUMBER, "--memory", "GIB", &options.memory_gib, "it needs this much on each host"},
        {FLAG_NUMBER, "--chip-memory", "GIB", &options.chip_memory_gib, "and this much on each accelerator"},
        FILTER_FLAGS(&results),
        {FLAG_TEXT, "--reference", "SYSTEM", &results.options.reference, "the page's speed-ups are over this system"},

        {FLAG_HEADING, .help = "The choice (default: the cheapest)"},
        {FLAG_TEXT, "--deadline", "TIME", &options.deadline, "the cheapest whose run takes at most this, such as 2h"},
        {FLAG_NUMBER, "--budget", "DOLLARS", &options.budget, "the fastest whose run costs at most this"},
        {FLAG_NUMBER, "--people", "N", &options.people, "this many wait for each run"},
        {FLAG_NUMBER, "--hourly-cost", "DOLLARS", &options.hourly_cost, "of each of them (default 100)"},
        {FLAG_NUMBER, "--day-hours", "N", &options.day_hours, "in a working day (default 8)"},

        {FLAG_HEADING, .help = "Spot machines"},
        {FLAG_TEXT, "--interrupt-every", "TIME", &options.interrupt_every, "each is taken away this often; needed to rank spot"},
        {FLAG_TEXT, "--checkpoint", "TIME", &options.checkpoint, "to save a checkpoint (default 60s)"},
        {FLAG_TEXT, "--restore", "TIME", &options.restore, "from an interruption until work goes on (default 120s)"},

        {FLAG_HEADING, .help = "Owned machines (purchase_price and watts are columns of your table)"},
        {FLAG_TEXT, "--use", "PERCENT", &use, "of its life that one is busy (default 50)"},
        {FLAG_NUMBER, "--life", "YEARS", &options.life_years, "where the table has none (default 3)"},
        {FLAG_NUMBER_OR_OFF, "--electricity", "DOLLARS", &options.electricity, "a kWh (default 0.11)"},
        {FLAG_NUMBER, "--pue", "X", &options.pue, "the building's power over the machines' (default 1)"},
        {FLAG_NUMBER_OR_OFF, "--upkeep", "PERCENT", &options.upkeep_percent, "of its price a year, where the table has none (default 0)"},

        {FLAG_HEADING, .help = "Forecasts (from runs at three sizes, or from one machine and a network)"},
        {FLAG_TEXT, "--sizes", "N,N", &forecast.sizes, "numbers of chips to forecast"},
        {FLAG_TEXT, "--topology", "FILE", &forecast.topology, "the network; or instead:"},
        {FLAG_TEXT, "--link", "RATE", &forecast.link, "a host's rate, such as 100Gbit/s"},
        {FLAG_TEXT, "--latency", "TIME", &forecast.latency, "between two hosts (default 10us)"},
        {FLAG_COUNT, "--rack-hosts", "N", &forecast.rack_hosts, "hosts a rack (default: one switch has them all)"},
        {FLAG_TEXT, "--uplink", "RATE", &forecast.uplink, "a rack's rate (default: it holds no host back)"},
        {FLAG_TEXT, "--step", "TIME", &forecast.step, "one machine's step (default: from the record)"},
        {FLAG_TEXT, "--gradient", "SIZE", &forecast.gradient, "what a step sums, such as 102MB (default: likewise)"},
    };
    /* clang-format on */
    ADD_FLAGS(line, flags);
    const command_help help = {
        .operands = "PATH...",
        .about =
            "Says what to rent or buy: the cost of a run on each system on demand, on spot and "
            "owned, and\nthe assumption that would most easily overturn the choice. A PATH is "
            "anything that compare takes.",
        .example = "paceline plan runs/ --prices prices.csv --prices aws.csv --deadline 8h --html "
                   "plan.html",
    };
    if (!parse_compare_command(line, help, &results) ||
        (use && !read_use(use, &options.use_percent)))
        return line->exit_status;
    options.samples = (double)samples;
    pace_plan *plan = NULL;
    pace_error error;
    const pace_status status = pace_plan_make(&plan, line->operands, &options, &error);
    const int exit_status = finish_with_reports(&results, NULL, plan, status, &error);
    pace_plan_free(plan);
    return exit_status;
}
