/* The loops of sort_loops.h for one kind of record. Before each inclusion, define KEY and SIGNED_KEY, the
 * name of the result as LOOPS, and POSITION if records have one. */
#ifndef LOOPS
#error "Only sort_loops.c includes this."
#endif

#define RECORD OWN(record)

/* The key comes last, so that a whole record is in order as a little-endian number. */
typedef struct {
#ifdef POSITION
    POSITION position;
#endif
    KEY key;
} RECORD;

ALWAYS_INLINE bool OWN(make_sized)(key_format format, const char *elements, int64_t first_position,
                                   int64_t count, RECORD *records, size_t size) {
    KEY half = (KEY)(all_bits(size) >> 1), flip = (KEY)format.flip, infinity = (KEY)format.infinity, lost = 0;
    INDEPENDENT_TURNS for (int64_t i = 0; i < count; i++) {
        KEY bits = (KEY)load_bits(elements, i, size);
        records[i].key = (infinity ? AS_NUMBER(KEY, bits, half, infinity) : bits) ^ flip;
#ifdef POSITION
        records[i].position = (POSITION)(first_position + i);
#else
        lost |= (bits == half + 1) | ((bits & half) > infinity);
#endif
    }
    (void)first_position;
    return lost && infinity;
}

DEFINE_VECTOR_FUNCTION(OWN(make),
                       (key_format format, const char *elements, int64_t first_position, int64_t count,
                        char *records, bool *loses_bits),
                       (format, elements, first_position, count, records, loses_bits)) {
    WITH_SIZE(format.bytes, if (SIZE <= sizeof(KEY)) *loses_bits |= OWN(make_sized)(
                                format, elements, first_position, count, (RECORD *)records, SIZE));
}

DEFINE_VECTOR_FUNCTION(OWN(widen_range), (const char *records, int64_t count, key_range *range),
                       (records, count, range)) {
    KEY least = (KEY)range->least, greatest = (KEY)range->greatest;
    for (int64_t i = 0; i < count; i++) {
        KEY key = ((const RECORD *)records)[i].key;
        least = key < least ? key : least;
        greatest = key > greatest ? key : greatest;
    }
    *range = (key_range){least, greatest};
}

ALWAYS_INLINE KEY OWN(bin_of)(RECORD of, binning bins) {
    return (KEY)(of.key - (KEY)bins.least) >> bins.shift;
}

DEFINE_VECTOR_FUNCTION(OWN(count_bins), (const char *records, int64_t count, binning bins, int64_t *counts),
                       (records, count, bins, counts)) {
    for (int64_t i = 0; i < count; i++) counts[OWN(bin_of)(((const RECORD *)records)[i], bins)]++;
}

/* There are too many streams for the processor to follow, so each asks for its own next line. */
DEFINE_VECTOR_FUNCTION(OWN(scatter),
                       (const char *records, int64_t count, binning bins, const uint16_t *bucket_of,
                        int64_t *next, char *to),
                       (records, count, bins, bucket_of, next, to)) {
    for (int64_t i = 0; i < count; i++) {
        RECORD moved = ((const RECORD *)records)[i];
        RECORD *place = (RECORD *)to + next[bucket_of[OWN(bin_of)(moved, bins)]]++;
        __builtin_prefetch((const char *)((uintptr_t)place + CACHE_LINE), 1);
        *place = moved;
    }
}

/* Each record's place is the number that come before it. Counting those has no branch to mispredict. */
DEFINE_VECTOR_FUNCTION(OWN(sort_few), (RECORD * records, int count), (records, count)) {
    typedef SIGNED_KEY lanes __attribute__((vector_size(16)));
    enum { LANES = sizeof(lanes) / sizeof(KEY), MOST = FEW_KEY_BYTES / sizeof(KEY) };
    RECORD originals[MOST];
    SIGNED_KEY keys[MOST];
    for (int i = 0; i < count; i++) {
        originals[i] = records[i];
        keys[i] = (SIGNED_KEY)(records[i].key ^ (KEY)1 << (8 * sizeof(KEY) - 1));
    }
    for (int first = 0; first < count; first += LANES) {
        lanes own, ranks = {0}, distances;
        for (int lane = 0; lane < LANES; lane++) {
            distances[lane] = first + lane;
            own[lane] = keys[first + lane < count ? first + lane : first];
        }
        for (int other = 0; other < count; other++, distances -= 1)
            ranks -= (keys[other] < own) | ((keys[other] == own) & (distances > 0));
        for (int lane = 0; lane < LANES && first + lane < count; lane++)
            records[ranks[lane]] = originals[first + lane];
    }
}

ALWAYS_INLINE void OWN(sort_passes)(RECORD *records, RECORD *spare, int64_t count, digits by, int passes) {
    uint32_t places[MOST_PASSES][1 << MOST_DIGIT_BITS];
    KEY mask = ((KEY)1 << by.bits) - 1;
    for (int pass = 0; pass < passes; pass++) memset(places[pass], 0, sizeof(uint32_t) << by.bits);
    for (int64_t i = 0; i < count; i++) {
        KEY bin = OWN(bin_of)(records[i], by.bins);
        UNROLLED for (int pass = 0; pass < passes; pass++, bin >>= by.bits) places[pass][bin & mask]++;
    }
    RECORD *from = records, *to = spare;
    for (int pass = 0; pass < passes; pass++, by.bins.shift += by.bits) {
        uint32_t *next = places[pass];
        turn_counts_to_places(next, (int)mask + 1);
        for (int64_t i = 0; i < count; i++) {
            RECORD moved = from[i];
            to[next[OWN(bin_of)(moved, by.bins) & mask]++] = moved;
        }
        RECORD *swapped = from;
        from = to;
        to = swapped;
    }
    if (from != records) memcpy(records, from, (size_t)count * sizeof *records);
}

DEFINE_VECTOR_FUNCTION(OWN(sort_digits), (RECORD * records, RECORD *spare, int64_t count, digits by),
                       (records, spare, count, by)) {
    if (by.passes == 1) OWN(sort_passes)(records, spare, count, by, 1);
    if (by.passes == 2) OWN(sort_passes)(records, spare, count, by, 2);
    if (by.passes == 3) OWN(sort_passes)(records, spare, count, by, 3);
}

/* Sorts by enough leading digits to tell most keys apart, and then each run of those that still tie. */
static void OWN(sort)(char *first, char *spare, int64_t count) {
    RECORD *records = (RECORD *)first;
    if (count <= (int64_t)(FEW_KEY_BYTES / sizeof(KEY))) {
        OWN(sort_few)(records, (int)count);
        return;
    }
    key_range range = NO_KEYS;
    OWN(widen_range)(first, count, &range);
    if (range.least == range.greatest) return;
    digits by = choose_digits(range, count);
    OWN(sort_digits)(records, (RECORD *)spare, count, by);
    for (int64_t start = 0, end; by.bins.shift && start < count; start = end) {
        KEY bin = OWN(bin_of)(records[start], by.bins);
        for (end = start + 1; end < count && OWN(bin_of)(records[end], by.bins) == bin;) end++;
        if (end - start > 1) OWN(sort)((char *)(records + start), spare, end - start);
    }
}

ALWAYS_INLINE void OWN(finish_sized)(key_format format, const RECORD *records, int64_t count, char *results,
                                     size_t size) {
    KEY half = (KEY)(all_bits(size) >> 1), flip = (KEY)format.flip;
    INDEPENDENT_TURNS for (int64_t i = 0; i < count; i++) {
        KEY number = records[i].key ^ flip;
        store_bits(results, i, size, format.infinity && number > half ? (KEY)(-number | (half + 1)) : number);
    }
}

DEFINE_VECTOR_FUNCTION(OWN(finish), (key_format format, const char *records, int64_t count, char *results),
                       (format, records, count, results)) {
#ifdef POSITION
    (void)format;
    INDEPENDENT_TURNS for (int64_t i = 0; i < count; i++)
        store_bits(results, i, sizeof(int64_t), ((const RECORD *)records)[i].position);
#else
    WITH_SIZE(format.bytes, if (SIZE <= sizeof(KEY))
                                OWN(finish_sized)(format, (const RECORD *)records, count, results, SIZE));
#endif
}

static const sort_loops LOOPS = {sizeof(RECORD), OWN(make), OWN(widen_range), OWN(count_bins),
                                 OWN(scatter),   OWN(sort), OWN(finish)};

#undef RECORD
#undef LOOPS
#undef POSITION
