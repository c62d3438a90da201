#include "device/interpreter/registers.h"

static void count_uses(value_home *homes, const ir_region *region) {
    for (const ir_instruction *at = region->first; at; at = at->next) {
        for (int i = 0; i < at->operand_count; i++)
            if (at->operands[i]) homes[at->operands[i]->id].uses_left++;
        for (int i = 0; i < 2; i++)
            if (at->regions[i]) count_uses(homes, at->regions[i]);
    }
}

void begin_function_registers(register_file *file, const ir_function *function) {
    memset(file->unused, 0, sizeof file->unused);
    file->homes = NEW_ARRAY(file->scratch, value_home, function->value_count);
    count_uses(file->homes, function->body);
}

lane_register reserve_register(register_file *file, register_bank bank, ir_type type) {
    lane_register fresh = {(uint32_t)file->bank_bytes[bank], (uint8_t)bank, (uint8_t)ir_type_size(type)};
    file->bank_bytes[bank] += fresh.size;
    return fresh;
}

void pin_value(register_file *file, const ir_value *value, lane_register place) {
    file->homes[value->id].place = place;
}

static lane_register settle(register_file *file, value_home *home, held_values *holder, register_bank bank,
                            ir_type type) {
    int size = ir_type_size(type), rank = __builtin_ctz(size),
        *unused_count = &file->unused[bank][rank].count;
    home->place = *unused_count ? (lane_register){file->unused[bank][rank].items[--*unused_count], bank, size}
                                : reserve_register(file, bank, type);
    home->holder = holder;
    home->uses_left++;
    ARENA_PUSH(file->scratch, holder, home);
    return home->place;
}

lane_register borrow_register(register_file *file, held_values *holder, register_bank bank, ir_type type) {
    return settle(file, NEW(file->scratch, value_home), holder, bank, type);
}

lane_register define_value(register_file *file, held_values *holder, const ir_value *value,
                           register_bank bank) {
    return settle(file, &file->homes[value->id], holder, bank, value->type);
}

static lane_register add_constant(register_file *file, const ir_value *constant) {
    lane_register place = reserve_register(file, BANK_CONSTANT, constant->type);
    for (int i = 0; i < place.size * PACK_LANES; i++) ARENA_PUSH(file->scratch, &file->constants, 0);
    fill_pack(file->constants.items + (size_t)place.offset * PACK_LANES, place.size, constant->bits);
    return place;
}

lane_register use_value(register_file *file, const ir_value *value) {
    value_home *home = &file->homes[value->id];
    if (value->kind == IR_VALUE_CONSTANT && !home->place.size) home->place = add_constant(file, value);
    if (home->holder) ARENA_PUSH(file->scratch, home->holder, home);
    return home->place;
}

void release_values(register_file *file, held_values *holder) {
    for (int i = 0; i < holder->count; i++) {
        lane_register place = holder->items[i]->place;
        if (--holder->items[i]->uses_left == 0)
            ARENA_PUSH(file->scratch, &file->unused[place.bank][__builtin_ctz(place.size)], place.offset);
    }
    holder->count = 0;
}
