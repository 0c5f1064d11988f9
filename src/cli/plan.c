/* paceline plan */
#include "compare.h"

#include <stdlib.h>

typedef struct plan_request {
    compare_request results;
    word_list prices, instances, regions;
    pace_plan_options options;
    pace_forecast_options forecast;
    int64_t samples;
    const char *use;
} plan_request;

/* The sign may be left out, unless the number could as well be a fraction. */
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

static bool read_request(plan_request *r, command_line line, int *exit_status) {
    pace_plan_options *o = &r->options;
    pace_forecast_options *f = &r->forecast;
    /* clang-format off */
    const flag_form flags[] = {
        {FLAG_HEADING, .help = "Prices (each flag may be repeated)"},
        {FLAG_LIST, "--prices", "FILE", &r->prices, "your table of prices, or a catalog in SkyPilot's format"},
        {FLAG_LIST, "--instance", "SYSTEM=TYPE", &r->instances, "rent it as this, such as p3.16xlarge or V100:8"},
        {FLAG_LIST, "--region", "NAME", &r->regions, "only this region or zone, or all of \"us\""},

        {FLAG_HEADING, .help = "The job (default: a run as it was measured)"},
        {FLAG_COUNT, "--samples", "N", &r->samples, "it trains on this many samples"},
        {FLAG_NUMBER, "--scale", "X", &o->scale, "it is this many times as long, as with X epochs"},
        {FLAG_NUMBER, "--memory", "GIB", &o->memory_gib, "it needs this much on each host"},
        {FLAG_NUMBER, "--chip-memory", "GIB", &o->chip_memory_gib, "and this much on each accelerator"},
        FILTER_FLAGS(&r->results),
        {FLAG_TEXT, "--reference", "SYSTEM", &r->results.options.reference, "the page's speed-ups are over this system"},

        {FLAG_HEADING, .help = "The choice (default: the cheapest)"},
        {FLAG_TEXT, "--deadline", "TIME", &o->deadline, "the cheapest whose run takes at most this, such as 2h"},
        {FLAG_NUMBER, "--budget", "DOLLARS", &o->budget, "the fastest whose run costs at most this"},
        {FLAG_NUMBER, "--people", "N", &o->people, "this many wait for each run"},
        {FLAG_NUMBER, "--hourly-cost", "DOLLARS", &o->hourly_cost, "of each of them (default 100)"},
        {FLAG_NUMBER, "--day-hours", "N", &o->day_hours, "in a working day (default 8)"},

        {FLAG_HEADING, .help = "Spot machines"},
        {FLAG_TEXT, "--interrupt-every", "TIME", &o->interrupt_every, "each is taken away this often; needed to rank spot"},
        {FLAG_TEXT, "--checkpoint", "TIME", &o->checkpoint, "to save a checkpoint (default 60s)"},
        {FLAG_TEXT, "--restore", "TIME", &o->restore, "from an interruption until work goes on (default 120s)"},

        {FLAG_HEADING, .help = "Owned machines (purchase_price and watts are columns of your table)"},
        {FLAG_TEXT, "--use", "PERCENT", &r->use, "of its life that one is busy (default 50)"},
        {FLAG_NUMBER, "--life", "YEARS", &o->life_years, "where the table has none (default 3)"},
        {FLAG_NUMBER_OR_OFF, "--electricity", "DOLLARS", &o->electricity, "a kWh (default 0.11)"},
        {FLAG_NUMBER, "--pue", "X", &o->pue, "the building's power over the machines' (default 1)"},
        {FLAG_NUMBER_OR_OFF, "--upkeep", "PERCENT", &o->upkeep_percent, "of its price a year, where the table has none (default 0)"},

        {FLAG_HEADING, .help = "Forecasts (from runs at three sizes, or from one machine and a network)"},
        {FLAG_TEXT, "--sizes", "N,N", &f->sizes, "numbers of chips to forecast"},
        {FLAG_TEXT, "--topology", "FILE", &f->topology, "the network; or instead:"},
        {FLAG_TEXT, "--link", "RATE", &f->link, "a host's rate, such as 100Gbit/s"},
        {FLAG_TEXT, "--latency", "TIME", &f->latency, "between two hosts (default 10us)"},
        {FLAG_COUNT, "--rack-hosts", "N", &f->rack_hosts, "hosts a rack (default: one switch has them all)"},
        {FLAG_TEXT, "--uplink", "RATE", &f->uplink, "a rack's rate (default: it holds no host back)"},
        {FLAG_TEXT, "--step", "TIME", &f->step, "one machine's step (default: from the record)"},
        {FLAG_TEXT, "--gradient", "SIZE", &f->gradient, "what a step sums, such as 102MB (default: likewise)"},

        TIMINGS_FLAGS(&r->results),
        OUTPUT_FLAGS(&r->results),
    };
    /* clang-format on */
    const command_form form = {
        .name = "paceline plan",
        .operand = "PATH...",
        .about =
            "Says what to rent or buy: the cost of a run on each system on demand, on spot and "
            "owned, and\nthe assumption that would most easily overturn the choice. A PATH is "
            "anything that compare takes.",
        .example = "paceline plan runs/ --prices prices.csv --prices aws.csv --deadline 8h --html "
                   "plan.html",
        .flags = flags,
        .flag_count = COUNT(flags),
    };
    return read_compare_request(&r->results, &form, line, exit_status) &&
           (!r->use || read_use(r->use, &o->use_percent));
}

static int run_request(const plan_request *request) {
    console_state console;
    console_open(&console, request->results.quiet);
    pace_compare_options compare = request->results.options;
    compare.monitor = &console.monitor;
    pace_plan_options options = request->options;
    options.compare = &compare;
    options.forecast = &request->forecast;
    options.prices = request->prices.words;
    options.instances = request->instances.words;
    options.regions = request->regions.words;
    options.samples = (double)request->samples;
    pace_plan *plan = NULL;
    pace_error error;
    const pace_status status =
        pace_plan_make(&plan, request->results.paths.words, &options, &error);
    const int exit_status = report_and_close(&request->results, (report_source){.plan = plan},
                                             &console, status, &error);
    pace_plan_free(plan);
    return exit_status;
}

int plan_purchase(command_line line) {
    plan_request request = {.options.size = sizeof request.options,
                            .forecast.size = sizeof request.forecast};
    int exit_status = EXIT_DONE;
    if (read_request(&request, line, &exit_status))
        exit_status = run_request(&request);
    free_compare_request(&request.results);
    free(request.prices.words);
    free(request.instances.words);
    free(request.regions.words);
    return exit_status;
}
