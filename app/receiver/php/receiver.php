<?php
// Takes Pokea's events into SQLite or PostgreSQL. For MySQL, write INSERT IGNORE and drop ON CONFLICT DO NOTHING.
//
//   POKEA_WEBHOOK_SECRET=whsec_... POKEA_MODE=test SHOP_DATABASE=sqlite:shop.db php -S 127.0.0.1:3000 receiver.php

function answer(int $status, string $text = ''): never
{
    http_response_code($status);
    exit($text);
}

function verified(string $key, string $body): bool
{
    $id = $_SERVER['HTTP_WEBHOOK_ID'] ?? '';
    $time = $_SERVER['HTTP_WEBHOOK_TIMESTAMP'] ?? '';
    if (abs(time() - (int) $time) > 300) {
        return false;
    }
    $expected = 'v1,' . base64_encode(hash_hmac('sha256', "$id.$time.$body", $key, true));
    // There are two signatures while a secret is being rotated.
    foreach (explode(' ', $_SERVER['HTTP_WEBHOOK_SIGNATURE'] ?? '') as $signature) {
        if (hash_equals($expected, $signature)) {
            return true;
        }
    }
    return false;
}

// Runs in one transaction. Leave slow work, such as mail, to a job that reads the credits.
function handle(PDO $db, object $event, string $body): void
{
    $added = $db->prepare('INSERT INTO pokea_events VALUES (?, ?) ON CONFLICT DO NOTHING');
    $added->execute([$event->id, $body]);
    if ($added->rowCount() === 0) {
        return; // It was handled before.
    }
    $p = $event->data;
    // An update can bring the reference that the success lacked.
    if ($event->type === 'payment.succeeded' || $event->type === 'payment.updated') {
        $db->prepare('INSERT INTO credits SELECT ?, reference, ? FROM orders
            WHERE reference = ? AND currency = ? AND amount <= ? ON CONFLICT DO NOTHING')
            ->execute([$p->id, $p->amount, $p->reference, $p->currency, $p->amount]);
    } elseif ($event->type === 'payment.reversed') {
        $db->prepare('DELETE FROM credits WHERE payment = ?')->execute([$p->id]);
    }
}

// Until the commit, so that Pokea sends it again. With display_errors on, PHP would answer 200 to a crash.
http_response_code(500);
$key = base64_decode(substr((string) getenv('POKEA_WEBHOOK_SECRET'), strlen('whsec_')), true);
if (!$key) {
    answer(500, "set POKEA_WEBHOOK_SECRET to the endpoint's secret");
}
$body = file_get_contents('php://input');
if (!verified($key, $body)) {
    answer(401, 'wrong signature');
}
$event = json_decode($body, flags: JSON_THROW_ON_ERROR);
if ($event->livemode !== (getenv('POKEA_MODE') !== 'test')) {
    answer(400, 'wrong mode');
}
$db = new PDO(getenv('SHOP_DATABASE'));
$db->beginTransaction();
handle($db, $event, $body);
$db->commit();
answer(200);
