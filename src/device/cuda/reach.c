/* Memory that more than one processor reaches: pinned, unified, and a peer's. */
#include "device/cuda/device.h"

#include "base/error.h"
#include "base/log.h"

kiln_status cuda_copy_directly(native_stream on, device_address to, device_address from, size_t bytes) {
    const cuda_stream *stream = on;
    TRY(enter_context(stream->owner));
    return leave_context(CUDA_CALL(copy_anywhere, to, from, bytes, stream->handle));
}

static bool connect_to(const cuda_device *card, const cuda_device *peer) {
    int is_reachable = 0;
    if (cuda.can_reach_peer(&is_reachable, card->ordinal, peer->ordinal) != CUDA_SUCCESS || !is_reachable ||
        cuda.push_context(card->context) != CUDA_SUCCESS)
        return false;
    cuda_result result = cuda.reach_peer(peer->context, 0);
    leave_context(KILN_OK);
    return result == CUDA_SUCCESS || result == CUDA_PEER_ALREADY_REACHED;
}

bool cuda_reach_peer(native_device owner, native_device other) {
    cuda_device *card = owner;
    const cuda_device *peer = other;
    if (cuda_is_forked() || peer->ordinal >= MOST_PEERS) return false;
    if (card->peers[peer->ordinal] == PEER_UNTRIED) {
        bool is_reached = connect_to(card, peer);
        card->peers[peer->ordinal] = is_reached ? PEER_REACHED : PEER_APART;
        log_message(KILN_LOG_INFO, "copies from cuda:%d to cuda:%d go %s", peer->ordinal, card->ordinal,
                    is_reached ? "directly" : "through the host");
    }
    return card->peers[peer->ordinal] == PEER_REACHED;
}

kiln_status cuda_allocate_unified(native_device owner, size_t bytes, device_address *address) {
    TRY(enter_context(owner));
    cuda_address allocated = 0;
    cuda_result result = cuda.allocate_managed(&allocated, bytes, CUDA_MANAGED_FOR_ALL_STREAMS);
    *address = allocated;
    if (result == CUDA_SUCCESS) return leave_context(KILN_OK);
    return leave_context(fail_in_cuda(cuda.allocate_managed_symbol, result,
                                      cause("%zu bytes of unified memory were asked for", bytes)));
}
