#include "cost/rental.h"

#include "base/format.h"
#include "cost/chips.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

enum { USUAL_HOST_CHIPS = 8, MIN_POD_CHIPS = 256 };

pace_rate pace_rate_unknown(const char *why) {
    return (pace_rate){.dollars = NAN,
                       .machines = NAN,
                       .instance = "",
                       .subject = "",
                       .origin = {"", "", ""},
                       .remark = why,
                       .shortage = ""};
}

static bool is_named(const char *name, const char *text, const char *end) {
    return strlen(name) == (size_t)(end - text) && strncasecmp(name, text, strlen(name)) == 0;
}

static bool is_instance(const pace_offer *offer, const char *name) {
    return offer->kind < PACE_ATTACHED && strcasecmp(offer->instance, name) == 0;
}

static bool is_of_type(const pace_offer *offer, const char *type) {
    const char *plus = strchr(type, '+'), *colon = strrchr(type, ':');
    const char *end = type + strlen(type), *accelerator = plus ? plus + 1 : type;
    if (is_instance(offer, type))
        return true;
    if (plus ? !is_named(offer->instance, type, plus) : offer->kind == PACE_ATTACHED_ODD)
        return false;
    double chips = 1;
    if (colon && (colon < accelerator || !pace_number_parse(pace_cell_of(colon + 1), '.', &chips)))
        return false;
    return offer->chips == chips && is_named(offer->accelerator, accelerator, colon ? colon : end);
}

bool pace_offers_have(const pace_offers *offers, const char *type, bool only_instance) {
    const pace_list named = pace_offers_named(offers, type);
    for (int64_t i = 0; i < named.count; i++)
        if (only_instance ? is_instance(named.items[i], type) : is_of_type(named.items[i], type))
            return true;
    return false;
}

/* How many of the run's chips share a host, or for TPUs a slice. */
static double chips_per_host(const pace_offer *offer, const pace_needs *needs) {
    if (offer->kind == PACE_SLICE)
        return needs->chips;
    return needs->hosts > 0 ? fmin(needs->chips / needs->hosts, PACE_MAX_HOST_CHIPS)
                            : fmin(needs->chips, USUAL_HOST_CHIPS);
}

/* The driver calls the SXM kind of H100 "H100 80GB HBM3". */
static bool is_sxm(const char *chip) {
    return strcasestr(chip, "sxm") || strcasestr(chip, "hbm3");
}

/* Eight hosts with a GPU each are not one with eight, and two halves of a GPU are not a whole. */
static bool has_the_chips(const pace_offer *offer, const pace_needs *needs) {
    if (offer->kind == PACE_ATTACHED_ODD || !(offer->chips > 0 && needs->chips > 0))
        return false;
    const double least = offer->kind == PACE_SLICE ? fmin(needs->chips, MIN_POD_CHIPS)
                                                   : chips_per_host(offer, needs) / 2;
    return offer->chips >= fmax(least, fmin(1, needs->chips)) &&
           pace_chip_is(needs->chip, offer->accelerator) &&
           !(offer->chip_bytes < 0.9 * PACE_GIB * pace_chip_gib(needs->chip)) &&
           !(is_sxm(needs->chip) && strcasestr(offer->instance, "pcie"));
}

static bool has_the_cores(const pace_offer *offer, const pace_needs *needs) {
    return offer->chips == 0 && !offer->shared_cores && !offer->superseded &&
           offer->arm == needs->arm && offer->vcpus >= needs->vcpus;
}

typedef struct offer_fit {
    const pace_offer *offer;
    double instances, dollars;
    double kept_together; /* chips per host, up to the run's own number */
    double host_bytes;    /* for each of the run's hosts */
    bool has_memory;
} offer_fit;

static offer_fit fit(const pace_offer *offer, const pace_needs *needs, bool by_type, bool spot) {
    const bool by_chips = !needs->processor && offer->chips > 0 && needs->chips > 0;
    offer_fit fitted = {offer,
                        ceil(by_chips ? needs->chips / fmax(1, offer->chips) : needs->machines)};
    fitted.dollars = fitted.instances * offer->dollars[spot];
    fitted.kept_together =
        by_chips && !by_type ? fmin(offer->chips, chips_per_host(offer, needs)) : 0;
    fitted.host_bytes = offer->host_bytes * fitted.instances / needs->machines;
    fitted.has_memory =
        !(fitted.host_bytes < needs->host_bytes || offer->chip_bytes < needs->chip_bytes);
    return fitted;
}

static bool is_better(const offer_fit *a, const offer_fit *b) {
    if (a->kept_together != b->kept_together)
        return a->kept_together > b->kept_together;
    if (!isnan(a->dollars) != !isnan(b->dollars))
        return !isnan(a->dollars);
    if (a->has_memory != b->has_memory)
        return a->has_memory;
    if (!a->has_memory && islessgreater(a->host_bytes, b->host_bytes))
        return a->host_bytes > b->host_bytes; /* the one that comes nearest */
    return a->dollars < b->dollars || (a->dollars == b->dollars && a->instances < b->instances);
}

const char *pace_memory_shortage(const pace_needs *needs, double host_bytes, double chip_bytes,
                                 pace_pool *pool) {
    const bool of_chip = chip_bytes < needs->chip_bytes;
    if (!of_chip && !(host_bytes < needs->host_bytes))
        return "";
    return pace_pool_format(
        pool, "%s of %s memory, and the run needs %s",
        pace_format_bytes(of_chip ? chip_bytes : host_bytes).text, of_chip ? "accelerator" : "host",
        pace_format_bytes(of_chip ? needs->chip_bytes : needs->host_bytes).text);
}

static const char *name_of(const pace_offer *offer, pace_pool *pool) {
    if (offer->kind < PACE_ATTACHED)
        return offer->instance;
    return pace_pool_join(
        pool, offer->instance, "+",
        pace_pool_format(pool, "%s:%s", offer->accelerator, pace_format_count(offer->chips).text));
}

static const char *remark_on(const offer_fit *fitted, const pace_needs *needs, pace_pool *pool) {
    const pace_offer *offer = fitted->offer;
    const double chips = fitted->instances * offer->chips;
    if (isnan(fitted->dollars))
        return offer->lacks_host ? "the catalog has no price for its host"
                                 : "listed without a price";
    if (isnan(needs->hosts) && !(needs->chips > 0) && fitted->instances == 1)
        return "assumed to be one machine, since the result does not say";
    if (needs->processor)
        return "";
    if (*needs->chip && !pace_chip_is(needs->chip, offer->accelerator))
        return pace_pool_format(pool, "it has %s, not the chip that was measured",
                                *offer->accelerator ? offer->accelerator : "no accelerator");
    if (chips > needs->chips && needs->chips > 0)
        return pace_pool_format(pool, "pays for %s chips to use %s", pace_format_count(chips).text,
                                pace_format_count(needs->chips).text);
    if (offer->kind == PACE_SLICE)
        return fitted->instances > 1 ? "in several slices" : "";
    if (offer->chips > 0 && fitted->instances > needs->hosts)
        return "on more hosts than its time is for";
    if (offer->chips > 0 && fitted->instances < needs->hosts)
        return "on fewer hosts than its time is for";
    return "";
}

pace_rate pace_rental_find(const pace_offers *offers, const pace_needs *needs, const char *type,
                           bool spot, pace_pool *pool) {
    offer_fit best = {0};
    const pace_list listed = type ? pace_offers_named(offers, type) : offers->all;
    for (int64_t i = 0; i < listed.count; i++) {
        const pace_offer *offer = listed.items[i];
        if (!(type               ? is_of_type(offer, type)
              : needs->processor ? has_the_cores(offer, needs)
                                 : has_the_chips(offer, needs)))
            continue;
        const offer_fit fitted = fit(offer, needs, type != NULL, spot);
        if (!best.offer || is_better(&fitted, &best))
            best = fitted;
    }
    if (!best.offer)
        return pace_rate_unknown(type ? pace_pool_format(pool, "no catalog lists %s", type)
                                 : offers->all.count > 0
                                     ? "no instance matches; --instance names one"
                                     : "");
    const char *name = name_of(best.offer, pool);
    return (pace_rate){
        .basis = type               ? PACE_BY_INSTANCE
                 : needs->processor ? PACE_BY_CORES
                                    : PACE_BY_CHIP,
        .dollars = best.dollars,
        .machines = best.instances,
        .instance = name,
        .subject = name,
        .billing = best.offer->billing,
        .origin = best.offer->origin,
        .remark = remark_on(&best, needs, pool),
        .shortage = pace_memory_shortage(needs, best.host_bytes, best.offer->chip_bytes, pool)};
}
