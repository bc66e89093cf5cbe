@NullMarked
package io.dimstream.schemas.internal.event;

import org.jspecify.annotations.NullMarked;
