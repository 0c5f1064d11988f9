/* Turns each row and each forecast into a candidate: its time, its requirements and its
 * prices. */
#include "base/format.h"
#include "cost/plan/plan.h"

#include <math.h>

static double hosts_of(const pace_row *row) {
    return fmax(1, row->hosts);
}

/* From start to exit. MLPerf's logs end at the target, but may show the start-up before it. */
static double total_of(const pace_row *row) {
    return isnan(row->total_seconds) ? row->seconds.value + fmax(0, row->startup_seconds)
                                     : fmax(row->total_seconds, row->seconds.value);
}

/* The range of the training time, as a multiple of the row's. */
static pace_interval time_ratio_of(const pace_candidate *candidate) {
    const pace_row *row = candidate->row;
    if (candidate->forecast)
        return candidate->forecast->time_ratio;
    if (!row->estimate)
        return (pace_interval){1, 1, 1};
    return (pace_interval){1, row->samples_per_second / row->estimate->samples_per_second_high,
                           row->samples_per_second / row->estimate->samples_per_second_low};
}

/* With --samples, only the training scales with them, and the rest of a run's time stays fixed. */
static pace_interval seconds_of(const pace_candidate *candidate, const pace_terms *terms) {
    const pace_row *row = candidate->row;
    const double total = total_of(row), own = row->seconds.value;
    if (terms->samples > 0) {
        const bool has_exit = !isnan(row->total_seconds);
        const double measured = pace_positive(row->runs[0]->samples);
        const double rate = isnan(row->samples_per_second) ? measured / (has_exit ? total : own)
                                                           : row->samples_per_second;
        return pace_interval_map(time_ratio_of(candidate), terms->samples * terms->scale / rate,
                                 fmax(0, total - (has_exit ? measured / rate : own)));
    }
    const pace_interval range = candidate->forecast ? candidate->forecast->seconds
                                : row->estimate     ? (pace_interval){own, row->low, row->high}
                                                    : (pace_interval){own, own, own};
    return pace_interval_map(range, terms->scale, terms->scale * (total - own));
}

static void take_time(pace_candidate *candidate, const pace_terms *terms) {
    const pace_row *row = candidate->row;
    candidate->seconds = seconds_of(candidate, terms);
    candidate->untimed = pace_row_outcome_text(row->outcome);
    if (!*candidate->untimed && !isfinite(candidate->seconds.most))
        candidate->untimed = terms->samples > 0 ? "has no samples a second" : "has no range";
    if (*candidate->untimed)
        candidate->seconds = (pace_interval){NAN, NAN, NAN};
    const double seconds = candidate->seconds.value;
    candidate->spread = (pace_interval){seconds, seconds, seconds};
    candidate->copies = fmax(1, pace_json_number_at(row->settings, "jobs"));
    candidate->omits_startup = !*candidate->untimed && row->omits_startup;
    candidate->shown.time_estimated |= candidate->forecast || terms->samples > 0;
}

typedef struct peaks {
    double host_bytes, chip_bytes;
} peaks;

static peaks measured_peaks(const pace_row *row) {
    double host = NAN, chip = NAN;
    for (int64_t i = 0; i < row->run_count - row->failed; i++) {
        host = fmax(host, row->runs[i]->peak_bytes);
        for (int64_t j = 0; j < row->runs[i]->gpu_count; j++)
            chip = fmax(chip, row->runs[i]->gpus[j].peak_bytes);
    }
    return (peaks){host * fmax(1, pace_json_number_at(row->settings, "jobs")) / hosts_of(row),
                   chip};
}

static const char *hosts_key(pace_pool *pool, const pace_row *row) {
    return pace_pool_format(pool, "%a", hosts_of(row));
}

/* The lowest peak memory that was measured for a workload, for each number of hosts. */
static pace_index least_peaks(pace_pool *pool, const pace_workload *workload) {
    pace_index index = {0};
    for (const pace_row *row = workload->rows; row < workload->rows + workload->timed_count;
         row++) {
        const peaks own = measured_peaks(row);
        const pace_list alike = pace_index_add(pool, &index, hosts_key(pool, row),
                                               pace_pool_copy(pool, &own, sizeof own));
        if (alike.count == 0)
            break;
        peaks *least = alike.items[0];
        *least = (peaks){fmin(least->host_bytes, own.host_bytes),
                         fmin(least->chip_bytes, own.chip_bytes)};
    }
    return index;
}

/* An imported row without a measured peak takes the lowest one at the same number of hosts. */
static peaks peaks_of(pace_pool *pool, const pace_row *row, const pace_index *least) {
    if (row->estimate)
        return (peaks){NAN, row->estimate->peak_bytes};
    const peaks own = measured_peaks(row);
    const pace_list alike = pace_index_find(least, hosts_key(pool, row));
    if (alike.count == 0 || row->runs[0]->machine.present)
        return own;
    const peaks *theirs = alike.items[0];
    return (peaks){isnan(own.host_bytes) ? theirs->host_bytes : own.host_bytes,
                   isnan(own.chip_bytes) ? theirs->chip_bytes : own.chip_bytes};
}

static bool is_processor(const pace_row *row) {
    const pace_record *run = row->runs[0];
    if (row->estimate)
        return false;
    return row->chips == 0 || pace_record_chip_is_processor(run) ||
           (!run->machine.processor && run->system.isa);
}

/* A cloud's vCPU is a hardware thread, whereas each thread of each job had a whole core. */
static double vcpus_of(const pace_row *row, double copies) {
    const double all = pace_positive(row->runs[0]->machine.hardware_threads);
    const double cores = row->threads > 0 ? copies * row->threads / hosts_of(row)
                                          : pace_positive(row->runs[0]->machine.usable_cores);
    const double vcpus = ceil(cores * fmax(1, all / pace_positive(row->runs[0]->machine.cores)));
    return vcpus > all ? all : vcpus;
}

/* Of the first accelerator of the machine that it ran on; 0 if unknown. */
static double chip_memory_of(const pace_row *row) {
    const pace_host_description *machine = &row->runs[0]->machine;
    return machine->accelerator_count > 0 ? fmax(0, machine->accelerators->memory_bytes) : 0;
}

static pace_needs needs_of(const pace_candidate *candidate, const pace_terms *terms, peaks peak) {
    const pace_row *row = candidate->row;
    const pace_forecast *forecast = candidate->forecast;
    const char *architecture = row->runs[0]->machine.architecture;
    const bool processor = is_processor(row);
    pace_needs needs = {.system = &row->runs[0]->system,
                        .chip = row->chip,
                        .chip_memory = chip_memory_of(row),
                        .estimated = row->estimate != NULL,
                        .chips = forecast ? forecast->chips : row->chips_occupied,
                        .hosts = forecast ? forecast->hosts : row->hosts,
                        .processor = processor,
                        .arm = architecture && strcmp(architecture, "aarch64") == 0,
                        .vcpus = vcpus_of(row, candidate->copies),
                        .host_bytes = terms->host_bytes > 0 ? terms->host_bytes : peak.host_bytes,
                        .chip_bytes = processor               ? NAN
                                      : terms->chip_bytes > 0 ? terms->chip_bytes
                                                              : peak.chip_bytes};
    needs.machines = ceil(needs.hosts > 0 ? needs.hosts : forecast ? forecast->scale : 1);
    return needs;
}

/* The candidate's size as a multiple of the measured system, rounded up to whole hosts. */
static double multiple_of(const pace_candidate *candidate) {
    const pace_row *row = candidate->row;
    if (!candidate->forecast)
        return 1;
    const double by_chips = candidate->forecast->chips / row->chips_occupied;
    const double multiple = isfinite(by_chips) ? by_chips : candidate->forecast->scale;
    return row->hosts > 0 && !(row->chips_occupied > PACE_MAX_HOST_CHIPS * row->hosts)
               ? ceil(multiple * row->hosts - 1e-9) / row->hosts
               : multiple;
}

/* An estimate is named after its chip, but a price by that name is not for several of them. */
static pace_system_key key_of(const pace_row *row, double chips) {
    return (pace_system_key){row->estimate && chips != 1 ? "" : row->system, row->submitter,
                             row->chip, chips};
}

static bool is_priced_by_name(const pace_plan *plan, const pace_candidate *candidate) {
    const pace_row *row = candidate->row;
    const pace_system_key name = {row->system, row->submitter, NULL, row->chips_occupied};
    bool named = candidate->rates[PACE_ON_DEMAND].basis == PACE_BY_RESULT ||
                 pace_offers_have(&plan->prices.offers, row->system, true);
    for (pace_amount amount = 0; amount <= PACE_INSTANCE_TYPE && !named; amount++)
        named = pace_prices_find(&plan->prices, name, amount).row != NULL;
    return named && !row->estimate;
}

/* What the user's tables state of the system as it was measured. */
static pace_quote stated(const pace_plan *plan, const pace_row *row, pace_amount amount) {
    return pace_prices_find(&plan->prices, key_of(row, row->chips_occupied), amount);
}

/* An amount for the whole candidate, from a row for exactly its size, or else scaled from the
 * measured size. */
static pace_quote stated_whole(const pace_plan *plan, const pace_candidate *candidate,
                               pace_amount amount) {
    const double chips = candidate->needs.chips;
    pace_quote quote = pace_prices_find(&plan->prices, key_of(candidate->row, chips), amount);
    if (candidate->forecast && !(quote.row && quote.row->chips == chips)) {
        quote = stated(plan, candidate->row, amount);
        quote.amount *= multiple_of(candidate);
    }
    return quote;
}

typedef struct chip_figures {
    double watts, memory;
} chip_figures;

/* Names the candidate's chip, and gives the most of any variant that it may be. */
static chip_figures take_chip(const pace_plan *plan, pace_candidate *candidate) {
    const pace_needs *needs = &candidate->needs;
    chip_figures most = {NAN, NAN};
    candidate->chip = needs->chip;
    if (needs->processor || !*needs->chip)
        return most;
    const pace_chip_match match = pace_chips_match(
        plan->prices.chips, (pace_chip_query){.name = needs->chip, .memory = needs->chip_memory});
    if (pace_chip_matched(&match))
        candidate->chip = match.variants[0]->name;
    for (int i = 0; i < match.count; i++)
        most = (chip_figures){fmax(most.watts, match.variants[i]->watts),
                              fmax(most.memory, match.variants[i]->memory)};
    return most;
}

/* The measured system evidently had room for its own peak, so its recorded memory is checked only
 * against a requirement that the user stated. */
static const char *own_shortage(pace_plan *plan, const pace_candidate *candidate,
                                chip_figures listed) {
    const pace_row *row = candidate->row;
    double host_bytes = PACE_GIB * stated(plan, row, PACE_MEMORY_GIB).amount;
    double chip_bytes = PACE_GIB * stated(plan, row, PACE_CHIP_MEMORY_GIB).amount;
    if (isnan(host_bytes) && plan->terms.host_bytes > 0)
        host_bytes = pace_positive(row->runs[0]->machine.memory_bytes);
    if (isnan(chip_bytes) && row->estimate)
        chip_bytes = row->estimate->memory_bytes;
    if (isnan(chip_bytes) && plan->terms.chip_bytes > 0)
        chip_bytes = chip_memory_of(row) > 0 ? chip_memory_of(row) : listed.memory;
    return pace_memory_shortage(&candidate->needs, host_bytes, chip_bytes, &plan->pool);
}

static pace_rate table_rate(pace_quote quote) {
    pace_rate rental = pace_rate_unknown("");
    if (!quote.row)
        return rental;
    rental.basis = PACE_BY_TABLE;
    rental.dollars = quote.amount;
    rental.subject = quote.row->system;
    rental.instance = quote.row->instance;
    rental.origin = quote.row->origin;
    return rental;
}

static pace_rate result_rate(pace_plan *plan, const pace_candidate *candidate) {
    const pace_row *row = candidate->row;
    const char *ended = pace_pool_printable(&plan->pool, row->runs[0]->ended);
    pace_rate rental = pace_rate_unknown("");
    rental.basis = PACE_BY_RESULT;
    rental.dollars = row->dollars_per_hour * multiple_of(candidate);
    rental.subject = row->system;
    rental.origin.source = "the result";
    rental.origin.date = pace_pool_format(&plan->pool, "%.*s", (int)strcspn(ended, "T"), ended);
    return rental;
}

/* The user's price comes first, then the price in the result, then a matching instance of a
 * catalog. */
static pace_rate rental_of(pace_plan *plan, const pace_candidate *candidate, bool spot) {
    const pace_offers *offers = &plan->prices.offers;
    const pace_row *row = candidate->row;
    const pace_price *mapping = stated(plan, row, PACE_INSTANCE_TYPE).row;
    const char *type = mapping ? mapping->instance : NULL;
    if (!type && pace_offers_have(offers, row->system, true))
        type = row->system;
    if (type && candidate->forecast && *row->chip && !isnan(pace_tpu_slice_chips(type)))
        type = NULL; /* another size is another slice */
    const pace_quote quote = stated_whole(plan, candidate, spot ? PACE_SPOT_HOURLY : PACE_HOURLY);
    pace_rate own = mapping && !mapping->file ? pace_rate_unknown("") : table_rate(quote);
    const pace_rate listed = pace_rental_find(offers, &candidate->needs, type, spot, &plan->pool);
    if (!own.basis && !spot && !row->estimate && row->dollars_per_hour > 0 &&
        !(type && listed.basis))
        own = result_rate(plan, candidate);
    if (!own.basis) {
        const pace_basis on_demand = candidate->rates[PACE_ON_DEMAND].basis;
        const bool other_machine =
            !type && (on_demand == PACE_BY_TABLE || on_demand == PACE_BY_RESULT);
        return other_machine ? pace_rate_unknown("") : listed;
    }
    own.machines = type && listed.basis ? listed.machines : candidate->needs.machines;
    own.shortage = candidate->rates[PACE_OWNED].shortage;
    if (type && !*own.shortage)
        own.shortage = listed.shortage;
    return own;
}

static void take_purchase(pace_plan *plan, pace_candidate *candidate, chip_figures listed) {
    const pace_row *row = candidate->row;
    const pace_terms *terms = &plan->terms;
    const pace_quote sale = stated_whole(plan, candidate, PACE_PURCHASE_PRICE);
    const double watts = stated_whole(plan, candidate, PACE_WATTS).amount;
    const double upkeep = stated_whole(plan, candidate, PACE_YEARLY_UPKEEP).amount;
    const double years = stated(plan, row, PACE_LIFE_YEARS).amount;
    const double measured_watts = multiple_of(candidate) * row->joules * candidate->copies /
                                  fmax(row->total_seconds, row->seconds.value);
    const double chips_watts = listed.watts * candidate->needs.chips;
    candidate->watts_of_chips = isnan(watts) && isnan(measured_watts) && chips_watts > 0;
    candidate->owned = (pace_ownership){
        .price = sale.amount,
        .years = isnan(years) ? terms->life_years : years,
        .upkeep = isnan(upkeep) ? terms->upkeep * sale.amount : upkeep,
        .watts = candidate->watts_of_chips ? chips_watts
                                           : fmax(0, isnan(watts) ? measured_watts : watts),
        .pue = terms->pue,
        .electricity = terms->electricity};
    candidate->life_stated = !isnan(years);
    candidate->upkeep_stated = !isnan(upkeep);
    candidate->watts_stated = !isnan(watts);
    /* Only meters of chips and memory name those parts, and they miss the rest of a machine. */
    const bool is_whole = !isnan(measured_watts) && !strstr(row->joules_cover, "processor") &&
                          !strstr(row->joules_cover, "GPUs");
    candidate->omits_power = isnan(watts) && !is_whole && terms->electricity > 0;
    pace_rate *rate = &candidate->rates[PACE_OWNED];
    *rate = table_rate(sale);
    rate->dollars = NAN; /* until its utilisation is known */
    rate->instance = "";
    rate->shortage = own_shortage(plan, candidate, listed);
}

static void name_forecast(pace_row *shown, const pace_forecast *forecast, pace_pool *pool) {
    const char *size =
        pace_pool_format(pool, "%s %s", pace_format_count(forecast->size).text, forecast->unit);
    shown->label = pace_pool_format(pool, "%s at %s (%sforecast)", forecast->family, size,
                                    strcmp(forecast->method, "fit") == 0 ? "" : "network ");
    shown->size = *shown->chip && forecast->chips > 0
                      ? pace_pool_format(pool, "%s × %s", pace_format_count(forecast->chips).text,
                                         shown->chip)
                      : size;
    shown->chips = shown->chips_occupied = forecast->chips;
    shown->hosts = forecast->hosts;
}

static bool ran_on_several(const pace_workload *workload) {
    for (const pace_row *row = workload->rows; row < workload->rows + workload->row_count; row++)
        if (!row->estimate && !is_processor(row) &&
            (row->chips > 0 ? row->chips : pace_chips_in_name(row->system).count) > 1)
            return true;
    return false;
}

static void add_candidate(pace_plan *plan, const pace_row *row, const pace_forecast *forecast,
                          const pace_index *least) {
    pace_candidate *candidate = &plan->candidates[plan->candidate_count++];
    *candidate = (pace_candidate){.row = row, .forecast = forecast, .shown = *row};
    if (forecast)
        name_forecast(&candidate->shown, forecast, &plan->pool);
    take_time(candidate, &plan->terms);
    candidate->needs = needs_of(candidate, &plan->terms, peaks_of(&plan->pool, row, least));
    take_purchase(plan, candidate, take_chip(plan, candidate));
    for (int spot = 0; spot < 2; spot++)
        candidate->rates[spot] = rental_of(plan, candidate, spot);
    pace_rate *on_demand = &candidate->rates[PACE_ON_DEMAND];
    if (!on_demand->basis || (row->outcome == PACE_ROW_TOO_LARGE && !*on_demand->shortage))
        on_demand->shortage = candidate->rates[PACE_OWNED].shortage;
    candidate->priced_by_name = is_priced_by_name(plan, candidate);
}

void pace_plan_list_candidates(pace_plan *plan) {
    const pace_comparison *comparison = plan->comparison;
    const pace_forecasts *forecasts = &plan->forecasts;
    plan->candidates = pace_pool_take(&plan->pool, comparison->row_count + forecasts->count,
                                      sizeof(pace_candidate));
    pace_index by_workload = {0};
    for (int64_t i = 0; i < forecasts->count; i++)
        pace_index_add(&plan->pool, &by_workload, forecasts->items[i].row->workload->name,
                       &forecasts->items[i]);
    for (int64_t i = 0; plan->candidates && i < comparison->workload_count; i++) {
        const pace_workload *workload = &comparison->workloads[i];
        if (workload->ceiling)
            continue;
        const pace_index least = least_peaks(&plan->pool, workload);
        const bool is_parallel = ran_on_several(workload);
        for (const pace_row *row = workload->rows; row < workload->rows + workload->row_count;
             row++) {
            add_candidate(plan, row, NULL, &least);
            plan->candidates[plan->candidate_count - 1].splits_job =
                !is_parallel && row->estimate && row->estimate->data_parallel && row->chips > 1;
        }
        const pace_list own = pace_index_find(&by_workload, workload->name);
        for (int64_t j = 0; j < own.count; j++) {
            const pace_forecast *forecast = own.items[j];
            add_candidate(plan, forecast->row, forecast, &least);
        }
    }
}
