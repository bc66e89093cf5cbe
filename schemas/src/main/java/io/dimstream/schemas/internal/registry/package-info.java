@NullMarked
package io.dimstream.schemas.internal.registry;

import org.jspecify.annotations.NullMarked;
